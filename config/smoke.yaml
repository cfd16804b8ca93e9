# Every rule at a size for tests. Its numbers mean little.
figures: {dpi: 100, smoke: true}

studies:
  learning_curves:
    cases_per_job: 1
    datasets: [titanic]
    options: {sizes: [25, 50], test_size: 200, repetitions: 4}
    cases:
      titanic: {sizes: [25, 50, 200], repetitions: 4}
  small_samples:
    options: {sizes: [5, 10], test_size: 200, repetitions: 4}
  cheng_controls:
    cases_per_job: 6
    options: {sizes: [25, 50], test_size: 50, repetitions: 4}
    cases:
      bagged_tree: {bags: 3, repetitions: 4}
  stability_curves:
    datasets: [two_gaussians]
    learners: [ridge]
    options: {sizes: [25, 50], n: 50, fold_sizes: [1, 5], k: 5, highest_order: 2, draws: 10}
  cheng_classifiers:
    datasets: [two_gaussians]
    learners: [ridge]
    run: []
    options: {sizes: [25, 200], draws: 30, drops: 5, test_size: 200}
  cheng_vc:
    options: {threshold_sizes: [30, 300], cell_sizes: [30, 1000000], draws: 300}
  cheng_exact:
    options: {sizes: [10, 1000], neighbour_sizes: [4, 8], penalties: [0, 100]}
  cheng_svm:
    options: {sizes: [20, 100], penalties: [1], searches: 1, tail_sizes: [20], tail_penalties: [2], draws: 10}
  cheng_trees:
    datasets: [two_gaussians]
    options: {sizes: [20, 80], draws: 30, drops: 5, test_size: 200}
  cheng_sgd:
    options: {sizes: [20, 100], steps: [10], step_sizes: [0.1], draws: 300}
  cheng_labels:
    options: {sizes: [20, 40], neighbours: [1], m: 30, draws: 30, drops: 5, test_size: 200}
  coin_checks:
    options:
      coins: [[constant, 0.3, 0], [mean, 0.3, 0], [mean, 0.3, 100], [vote, 0.1, 0]]
      sizes: [[6, 3], [60, 3], [400, 400]]
      deltas: [0.05, 0.0001]
      draws: 100
      counterexample_size: 400
  learner_checks:
    learners: [ridge]
    run: []
    options: {sizes: [[60, 5]], error_draws: 100, stability_draws: 40, fold_draws: 40}
  rate_checks:
    options: {sizes: [50, 400], fold_sizes: [4, 32], tail_sizes: [100, 10000], ridge_draws: 50, tail_draws: 2000}
  later_bounds:
    options: {n: 30, ks: [3, 10], sizes: [30, 60], loo_sizes: [30, 300], draws: 200}
  k_sweep:
    datasets: [two_gaussians]
    learners: [ridge]
    run: []
    options: {n: 40, ks: [3, 5, 10, 20], test_size: 200, repetitions: 20}
  k_bounds:
    datasets: [two_gaussians]
    learners: [ridge]
    options: {n: 40, ks: [3, 5, 10, 20], draws: 40, test_size: 100}
  k_choice:
    datasets: [linear_20]
    run: []
    options: {n: 40, repetitions: 20}
  ridge_map:
    options: {n: 40, dimensions: [2, 40], penalties: [0.01, 1000], draws: 20}
  coverage:
    run: [linear-ridge, linear_20-ridge]
    options: {repetitions: 20}
  certificate:
    options: {sizes: [50, 100], error_draws: 40, interval_draws: 3, stability_draws: 20, test_size: 100}
  scores:
    run: [auc_gaussians, f1_weights, rmse_time]
    options: {test_size: 500, repetitions: 10}
  questions:
    run: [segments_ridge, gains_ridge, gate_numbers, column_ridge, rows_ridge, calibration_slope_logistic]
    options: {n: 100, test_size: 1200, repetitions: 4}
    cases: {gate_numbers: {n: 100, repetitions: 4}}
  hard_samples:
    run: [student_noise, lognormal_target, auc_2]
    options: {test_size: 500, repetitions: 10}
  benchmark:
    run: [regr_20-linear-100, classif_20-tree-100]
    options: {test_size: 500, repetitions: 6, expensive_repetitions: 4}
  published:
    run: [regr_20-100]
    options: {repetitions: 10, nested_partitions: 2}
  comparison:
    run: [noise_2, groups, f1]
    options: {test_size: 200, repetitions: 10}
  certificate_coverage:
    run: [capped_loss, titanic_ridge]
    options: {test_size: 570, repetitions: 5}
  k_reserved:
    run: [diabetes-ridge, linear_50-ridge]
    options: {repetitions: 10}
  stability_reserved:
    run: [wide_ridge]
    options: {samples: 5, draws_per_sample: 4}
  related_rows:
    options: {repetitions: 2}
