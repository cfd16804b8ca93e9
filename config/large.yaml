# The full study with more repetitions, split over jobs for a cluster.
learners:
  random_forest: {params: {n_estimators: 50}}
  hist_boosting: {params: {max_iter: 100, learning_rate: 0.1, max_leaf_nodes: 31}}
  lightgbm:
    params: &lightgbm {n_estimators: 100, learning_rate: 0.1, num_leaves: 31}
    classifier: {params: *lightgbm}

studies:
  learning_curves:
    cases_per_job: 1
    repetitions_per_job: 250
    options: {repetitions: 1000}
    cases:
      titanic: {repetitions: 2000}
  cheng_controls:
    cases_per_job: 1
    options: {repetitions: 1000}
    cases:
      bagged_tree: {repetitions: 500}
  stability_curves:
    cases_per_job: 1
    options: {draws: 2000}
  cheng_classifiers:
    cases_per_job: 1
    options: {draws: 2000}
  learner_checks:
    cases_per_job: 1
    options: {error_draws: 20000, stability_draws: 4000, fold_draws: 1000}
  k_sweep:
    cases_per_job: 1
    repetitions_per_job: 2500
    options: {repetitions: 10000}
  k_choice:
    cases_per_job: 1
    repetitions_per_job: 2500
    options: {repetitions: 10000}
  k_bounds:
    cases_per_job: 1
    options: {draws: 2000}
  ridge_map:
    options: {draws: 5000}
  coverage:
    cases_per_job: 1
    repetitions_per_job: 500
    options: {repetitions: 4000}
  scores:
    cases_per_job: 1
    options: {repetitions: 2000}
  questions:
    options: {repetitions: 2000}
  hard_samples:
    options: {repetitions: 2000}
  comparison:
    cases_per_job: 1
    options: {repetitions: 2000}
  certificate_coverage:
    cases_per_job: 1
    options: {repetitions: 1000}
  published:
    cases_per_job: 1
    repetitions_per_job: 50
    options: {test_size: 100000, repetitions: 500, nested_partitions: 200}
  # The benchmark's whole grid.
  benchmark:
    cases_per_job: 1
    repetitions_per_job: 2
    datasets: [bates_regr_20, bates_regr_100, bates_classif_20, bates_classif_100, friedman1, chen_10]
    learners:
      [linear_model, moderate_ridge, small_tree, random_forest, lasso, hist_boosting, lightgbm, network]
    run: []
    options:
      {sizes: [100, 500, 1000, 5000, 10000], test_size: 100000, repetitions: 500,
       expensive_repetitions: 500,
       expensive_methods: [splits.corrected_t, ours.foldwise_15, ours.from_folds, folds.usual,
                           splits.nested_cv, splits.conservative_z]}
    cases:
      bates_classif_100: {reserved: true}
      chen_10: {reserved: true}
