# The full study with more repetitions, split over jobs for a cluster.
studies:
  learning_curves:
    repetitions_per_job: 250
    options: {repetitions: 1000}
    cases:
      titanic: {repetitions: 2000}
  stability_curves:
    options: {draws: 2000}
  stability_calibration:
    options: {samples: 1000}
  cheng_classifiers:
    options: {draws: 2000}
  learner_checks:
    options: {error_draws: 20000, stability_draws: 4000, fold_draws: 1000}
  k_sweep:
    repetitions_per_job: 2500
    options: {repetitions: 10000}
  k_choice:
    repetitions_per_job: 2500
    options: {repetitions: 10000}
  k_bounds:
    options: {draws: 2000}
  ridge_map:
    options: {draws: 5000}
  coverage:
    repetitions_per_job: 500
    options: {repetitions: 4000, dear_repetitions: 4000, nested_partitions: 50}
