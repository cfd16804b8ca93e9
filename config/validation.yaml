# The validation of the library, which the target `validation` builds. It is merged over config.yaml.
# docs/configuration.md describes every key. Repetitions follow the cost of a setting.

datasets:
  wine: {kind: bundled, params: {name: wine}}
  bates_regr_20: {kind: bates_regression, params: {dimension: 20}}
  bates_regr_100: {kind: bates_regression, params: {dimension: 100}}
  bates_classif_20: {kind: bates_classification, params: {dimension: 20}}
  bates_classif_100: {kind: bates_classification, params: {dimension: 100}}
  friedman1: {kind: friedman}
  chen_10: {kind: chen}
  five_classes: {kind: gaussian_classes, params: {classes: 5, radius: 2}}
  twenty_classes: {kind: gaussian_classes, params: {classes: 20, radius: 6}}
  forty_classes: {kind: gaussian_classes, params: {classes: 40, radius: 12}}
  thirty_classes: {kind: gaussian_classes, params: {classes: 30, radius: 9}}
  fewer_positives: {kind: gaussian_classes, params: {rare: 0.02}}
  one_in_1000: {kind: gaussian_classes, params: {radius: 0.25, rare: 0.001}}
  three_in_1000: {kind: gaussian_classes, params: {radius: 0.25, rare: 0.003}}
  few_positives: {kind: gaussian_classes, params: {rare: 0.03}}
  rare_third_class: {kind: gaussian_classes, params: {classes: 3, rare: 0.001}}
  binary_feature: {kind: binary_feature}

learners:
  # Solved to its optimum, which lets the fast engine run.
  logistic: {kind: logistic, params: {solver: newton-cholesky, tol: 1.0e-10}}
  majority: {kind: "sklearn.dummy:DummyClassifier"}
  parity: {kind: "foldwise.replication.learners.coin:CoinLearner", params: {rule: parity}}
  vote: {kind: "foldwise.replication.learners.coin:CoinLearner", params: {rule: vote, p: 0.1}}
  shrunken_mean:
    {kind: "foldwise.replication.learners.coin:CoinLearner", params: {rule: mean, penalty: 100}}
  lda: {kind: "sklearn.discriminant_analysis:LinearDiscriminantAnalysis"}
  # The learners of the benchmark. Forests and boosters are small, to save time.
  linear_model:
    kind: sklearn.linear_model:LinearRegression
    classifier: {kind: logistic, params: {C: 10000, solver: newton-cholesky, tol: 1.0e-10}}
  moderate_ridge: {kind: ridge, params: {alpha: 10.0}}
  small_tree: {kind: tree, params: {max_depth: 4, min_samples_split: 20, min_samples_leaf: 7}}
  random_forest: {kind: forest, params: {n_estimators: 15, max_features: sqrt}}
  lasso:
    kind: sklearn.linear_model:Lasso
    params: {alpha: 0.1}
    classifier: {kind: logistic, params: {l1_ratio: 1, C: 0.3, solver: saga, tol: 0.01}}
  hist_boosting:
    kind: boosting
    params: {max_iter: 30, learning_rate: 0.3, max_leaf_nodes: 8, max_bins: 63, early_stopping: false}
  lightgbm:
    optional: true
    kind: lightgbm:LGBMRegressor
    params: &lightgbm
      {n_estimators: 50, learning_rate: 0.2, num_leaves: 15, max_bin: 63, n_jobs: 1, verbose: -1,
       force_col_wise: true}
    classifier: {kind: "lightgbm:LGBMClassifier", params: *lightgbm}
  network:
    kind: sklearn.neural_network:MLPRegressor
    params: &network {hidden_layer_sizes: [8], solver: lbfgs, max_iter: 50}
    classifier: {kind: "sklearn.neural_network:MLPClassifier", params: *network}

studies:
  coverage:
    cases_per_job: 6
    options: {methods: [ours.foldwise, folds.usual], test_size: 2000, repetitions: 300}
    cases:
      linear-ridge: {dataset: linear, learner: ridge, n: 50}
      linear_50-ridge: {dataset: linear_50, learner: ridge, n: 100}
      linear_20-ridge: {dataset: linear_20, learner: ridge, n: 50, reserved: true}
      heavy_tailed-ridge: {dataset: heavy_tailed, learner: ridge, n: 200, test_size: 4000}
      linear_50-strong_ridge: {dataset: linear_50, learner: strong_ridge, n: 100}
      diabetes-ridge: {dataset: diabetes, learner: ridge, n: 1000, test_size: 20000, reserved: true}
      two_gaussians-nearest_neighbour: {dataset: two_gaussians, learner: nearest_neighbour, n: 100}
      rare_class-knn: {dataset: rare_class, learner: knn, n: 200, test_size: 4000}
      heavy_tailed-knn: {dataset: heavy_tailed, learner: knn, n: 100, reserved: true}
      breast_cancer-knn: {dataset: breast_cancer, learner: knn, n: 500, test_size: 10000}
      diabetes-knn: {dataset: diabetes, learner: knn, n: 50}
      wine-knn: {dataset: wine, learner: knn, n: 50, reserved: true}
      two_gaussians-tree: {dataset: two_gaussians, learner: tree, n: 100}
      titanic_population-tree: {dataset: titanic_population, learner: tree, n: 200, test_size: 4000}
      rare_class-tree: {dataset: rare_class, learner: tree, n: 150, test_size: 3000, reserved: true}
      noisy_threshold-tree: {dataset: noisy_threshold, learner: tree, n: 50}
      two_gaussians-svm: {dataset: two_gaussians, learner: svm, n: 50}
      breast_cancer-svm: {dataset: breast_cancer, learner: svm, n: 100, reserved: true}
      titanic_population-svm: {dataset: titanic_population, learner: svm, n: 100}
      random_labels-svm: {dataset: random_labels, learner: svm, n: 50}
      two_gaussians_20-logistic: {dataset: two_gaussians_20, learner: logistic, n: 100, reserved: true}
      rare_class-logistic: {dataset: rare_class, learner: logistic, n: 1000, test_size: 20000}
      breast_cancer-logistic: {dataset: breast_cancer, learner: logistic, n: 100, loss: log}
      titanic_population-logistic: {dataset: titanic_population, learner: logistic, n: 300, test_size: 6000, reserved: true}

  # Every third case is reserved: it was not run until the intervals were final.
  scores:
    cases_per_job: 9
    options:
      {methods: [ours.foldwise], percents: [95], test_size: 8000, repetitions: 200}
    cases:
      auc_gaussians: {dataset: two_gaussians, learner: ridge, n: 100, scoring: roc_auc}
      auc_rare: {dataset: rare_class, learner: ridge, n: 300, scoring: roc_auc}
      auc_titanic: {dataset: titanic_population, learner: ridge, n: 200, scoring: roc_auc, reserved: true}
      auc_no_signal: {dataset: random_labels, learner: ridge, n: 100, scoring: roc_auc}
      auc_neighbours: {dataset: two_gaussians, learner: knn, n: 100, scoring: roc_auc}
      auc_cancer: {dataset: breast_cancer, learner: ridge, n: 100, scoring: roc_auc, reserved: true}
      ap_gaussians: {dataset: two_gaussians, learner: ridge, n: 100, scoring: average_precision}
      ap_rare: {dataset: rare_class, learner: ridge, n: 400, scoring: average_precision}
      ap_titanic: {dataset: titanic_population, learner: ridge, n: 200, scoring: average_precision, reserved: true}
      f1_gaussians: {dataset: two_gaussians, learner: ridge, n: 100, scoring: f1}
      f1_rare: {dataset: rare_class, learner: knn, n: 400, scoring: f1}
      f1_titanic: {dataset: titanic_population, learner: tree, n: 150, scoring: f1, reserved: true}
      macro_f1_wine: {dataset: wine, learner: knn, n: 60, scoring: f1_macro}
      macro_f1_rare: {dataset: rare_class, learner: tree, n: 200, scoring: f1_macro}
      macro_f1_wine_ridge: {dataset: wine, learner: ridge, n: 60, scoring: f1_macro, reserved: true}
      balanced_titanic: {dataset: titanic_population, learner: ridge, n: 200, scoring: balanced_accuracy}
      balanced_rare: {dataset: rare_class, learner: knn, n: 300, scoring: balanced_accuracy}
      balanced_cancer: {dataset: breast_cancer, learner: knn, n: 150, scoring: balanced_accuracy, reserved: true}
      mcc_gaussians: {dataset: two_gaussians, learner: tree, n: 100, scoring: matthews_corrcoef}
      mcc_cancer: {dataset: breast_cancer, learner: ridge, n: 200, scoring: matthews_corrcoef}
      mcc_rare: {dataset: rare_class, learner: nearest_neighbour, n: 300, scoring: matthews_corrcoef, reserved: true}
      r2_linear: {dataset: linear, learner: ridge, n: 100, scoring: r2}
      r2_wide: {dataset: linear_50, learner: ridge, n: 150, scoring: r2}
      r2_diabetes: {dataset: diabetes, learner: ridge, n: 150, scoring: r2, reserved: true}
      rmse_diabetes: {dataset: diabetes, learner: knn, n: 100, scoring: neg_root_mean_squared_error}
      rmse_heavy: {dataset: heavy_tailed, learner: ridge, n: 200, scoring: neg_root_mean_squared_error}
      rmse_wide: {dataset: linear_20, learner: ridge, n: 60, scoring: neg_root_mean_squared_error, reserved: true}
      auc_weights: {dataset: two_gaussians, learner: ridge, n: 200, scoring: roc_auc, design: weights}
      r2_weights: {dataset: linear, learner: ridge, n: 200, scoring: r2, design: weights}
      f1_weights: {dataset: titanic_population, learner: ridge, n: 200, scoring: f1, design: weights, reserved: true}
      auc_groups: {dataset: two_gaussians, learner: ridge, n: 200, scoring: roc_auc, design: groups}
      rmse_groups: {dataset: linear, learner: ridge, n: 300, scoring: neg_root_mean_squared_error, design: groups, groups: 50, group_sizes: lognormal}
      r2_groups: {dataset: diabetes, learner: ridge, n: 200, scoring: r2, design: groups, reserved: true}
      rmse_time: {dataset: linear, learner: ridge, n: 400, scoring: neg_root_mean_squared_error, design: time}
      auc_time: {dataset: two_gaussians, learner: ridge, n: 400, scoring: roc_auc, design: time}
      f1_time: {dataset: two_gaussians, learner: ridge, n: 400, scoring: f1, design: time, reserved: true}

  # Each hard case has an easy one beside it, which the repairs must not widen much.
  hard_samples:
    cases_per_job: 9
    options:
      {methods: [ours.foldwise], percents: [95], dataset: line, learner: ridge, n: 200,
       scoring: neg_mean_squared_error, test_size: 10000, repetitions: 400}
    cases:
      gaussian_noise: {title: "Gaussian noise, 500 rows", n: 500, noise: gaussian}
      student_noise: {title: "Student's noise, 3 degrees", noise: student}
      student_4: {title: "Student's noise, 4 degrees, 1,000 rows", n: 1000, noise: student, degrees_of_freedom: 4, reserved: true}
      lognormal_noise: {noise: lognormal}
      lognormal_target: {title: "a lognormal target, 2,000 rows", n: 2000, noise: product}
      wild_rows: {title: "two rows coded as −999", noise: wild_rows}
      one_large_group: {dataset: linear, n: 645, design: groups, groups: 30, group_sizes: one_large, repetitions: 200}
      pareto_groups: {title: 50 groups of very uneven size, dataset: linear, n: 500, design: groups, groups: 50, group_sizes: pareto, repetitions: 200}
      eight_groups: {dataset: linear, n: 160, design: groups, groups: 8}
      six_groups: {dataset: linear, n: 120, design: groups, groups: 6, reserved: true}
      steady_noise: {title: "time, independent noise", n: 400, design: time, noise: gaussian}
      serial_90: {title: "time, AR(1) noise at 0.9", n: 400, design: time, noise: serial, autocorrelation: 0.9, reserved: true}
      serial_noise: {title: "time, AR(1) noise at 0.95", n: 400, design: time, noise: serial, autocorrelation: 0.95}
      very_serial_noise: {title: "time, AR(1) noise at 0.99", n: 400, design: time, noise: serial, autocorrelation: 0.99}
      growing_noise: {title: "time, noise that doubles", n: 400, design: time, noise: growing}
      shrinking_noise: {title: "time, noise that halves", n: 400, design: time, noise: growing, growth: 0.5, reserved: true}
      trend: {title: "time, R² of LightGBM on a trend", learner: lightgbm, n: 2000, design: trend, scoring: r2, repetitions: 100}
      five_classes: {title: "balanced accuracy, 5 classes in 150 rows", dataset: five_classes, learner: lda, n: 150, scoring: balanced_accuracy, repetitions: 200}
      twenty_classes: {title: "balanced accuracy, 20 classes in 150 rows", dataset: twenty_classes, learner: lda, n: 150, scoring: balanced_accuracy, repetitions: 200}
      forty_classes: {title: "balanced accuracy, 40 classes in 200 rows", dataset: forty_classes, learner: lda, scoring: balanced_accuracy, repetitions: 200}
      thirty_classes: {title: "macro F1, 30 classes in 200 rows", dataset: thirty_classes, learner: lda, scoring: f1_macro, repetitions: 200, reserved: true}
      many_positives: {title: "average precision, 50% positives", dataset: two_gaussians, scoring: average_precision, repetitions: 200}
      few_positives: {title: "average precision, 3% positives", dataset: few_positives, scoring: average_precision}
      fewer_positives: {title: "average precision, 2% positives in 500 rows", dataset: fewer_positives, n: 500, scoring: average_precision, repetitions: 200, reserved: true}
      auc_1: {title: "AUC of a test set, 1 positive", positives: 1, methods: [ours.test_set], dataset: two_gaussians, scoring: roc_auc}
      auc_2: {title: "AUC of a test set, 2 positives", positives: 2, methods: [ours.test_set], dataset: two_gaussians, scoring: roc_auc}
      auc_3: {title: "AUC of a test set, 3 positives", positives: 3, methods: [ours.test_set], dataset: two_gaussians, scoring: roc_auc}
      auc_4: {title: "AUC of a test set, 4 positives", positives: 4, reserved: true, methods: [ours.test_set], dataset: two_gaussians, scoring: roc_auc}
      auc_5: {title: "AUC of a test set, 5 positives", positives: 5, methods: [ours.test_set], dataset: two_gaussians, scoring: roc_auc}
      rare_events: {title: "log loss of a test set, 0.1% events in 1,000 rows", dataset: one_in_1000, n: 1000, methods: [ours.test_set], learner: lda, scoring: neg_log_loss, test_size: 100000, repetitions: 200}
      less_rare_events: {title: "log loss of a test set, 0.3% events in 500 rows", dataset: three_in_1000, n: 500, reserved: true, methods: [ours.test_set], learner: lda, scoring: neg_log_loss, test_size: 100000, repetitions: 200}

  # The processes bates_classif_100 and chen_10, a third of the cases, are reserved. The rivals
  # that make many fits run only where fits are cheap. The rows are checked, to count the warnings.
  benchmark:
    cases_per_job: 2
    options:
      methods: [ours.foldwise]
      expensive_methods: [splits.corrected_t, ours.foldwise_15, ours.from_folds, folds.usual]
      percents: [95]
      independent: false
      test_size: 10000
      repetitions: 200
      expensive_repetitions: 100
    cases:
      regr_20-linear-100: {dataset: bates_regr_20, learner: linear_model, n: 100, expensive_methods: &all_rivals [splits.corrected_t, ours.foldwise_15, ours.from_folds, folds.usual, splits.nested_cv, splits.conservative_z]}
      regr_20-linear-500: {dataset: bates_regr_20, learner: linear_model, n: 500, expensive_methods: *all_rivals}
      regr_100-linear-500: {dataset: bates_regr_100, learner: linear_model, n: 500}
      classif_20-linear-100: {dataset: bates_classif_20, learner: linear_model, n: 100, repetitions: 100}
      classif_20-linear-500: {dataset: bates_classif_20, learner: linear_model, n: 500}
      friedman1-linear-100: {dataset: friedman1, learner: linear_model, n: 100, expensive_methods: *all_rivals}
      friedman1-linear-500: {dataset: friedman1, learner: linear_model, n: 500, expensive_methods: *all_rivals}
      regr_100-ridge-100: {dataset: bates_regr_100, learner: moderate_ridge, n: 100, expensive_methods: *all_rivals}
      regr_100-ridge-5000: {dataset: bates_regr_100, learner: moderate_ridge, n: 5000}
      classif_20-ridge-10000: {dataset: bates_classif_20, learner: moderate_ridge, n: 10000}
      classif_20-tree-100: {dataset: bates_classif_20, learner: small_tree, n: 100, expensive_methods: *all_rivals}
      regr_20-tree-500: {dataset: bates_regr_20, learner: small_tree, n: 500}
      friedman1-tree-1000: {dataset: friedman1, learner: small_tree, n: 1000, test_size: 20000}
      regr_100-lasso-100: {dataset: bates_regr_100, learner: lasso, n: 100}
      regr_20-lasso-1000: {dataset: bates_regr_20, learner: lasso, n: 1000}
      classif_20-forest-100: {dataset: bates_classif_20, learner: random_forest, n: 100, repetitions: 100, expensive_methods: [splits.corrected_t]}
      friedman1-lightgbm-500: {dataset: friedman1, learner: lightgbm, n: 500, repetitions: 100, expensive_methods: [splits.corrected_t]}
      friedman1-lightgbm-10000: {dataset: friedman1, learner: lightgbm, n: 10000, test_size: 100000, repetitions: 100, expensive_methods: [splits.corrected_t]}
      regr_20-network-500: {dataset: bates_regr_20, learner: network, n: 500, repetitions: 100, expensive_methods: [splits.corrected_t]}
      chen_10-linear-500: {dataset: chen_10, learner: linear_model, n: 500, reserved: true, expensive_methods: *all_rivals}
      chen_10-linear-1000: {dataset: chen_10, learner: linear_model, n: 1000, test_size: 20000, reserved: true}
      chen_10-ridge-100: {dataset: chen_10, learner: moderate_ridge, n: 100, reserved: true, expensive_methods: *all_rivals}
      classif_100-ridge-5000: {dataset: bates_classif_100, learner: moderate_ridge, n: 5000, reserved: true}
      chen_10-tree-500: {dataset: chen_10, learner: small_tree, n: 500, reserved: true}
      classif_100-tree-100: {dataset: bates_classif_100, learner: small_tree, n: 100, reserved: true}
      chen_10-lasso-100: {dataset: chen_10, learner: lasso, n: 100, reserved: true}
      chen_10-lightgbm-500: {dataset: chen_10, learner: lightgbm, n: 500, reserved: true, repetitions: 100, expensive_methods: [splits.corrected_t]}
      classif_100-boosting-100: {dataset: bates_classif_100, learner: hist_boosting, n: 100, reserved: true, repetitions: 100, expensive_methods: [splits.corrected_t]}

  # The rivals alone, set up as behind the benchmark's published figures.
  published:
    cases_per_job: 5
    options:
      methods: [folds.usual, splits.corrected_t, splits.nested_cv]
      percents: [95]
      learner: linear_model
      stratify: false
      splits: 10
      nested_partitions: 10
      test_size: 10000
      repetitions: 100
    cases:
      regr_20-100: {dataset: bates_regr_20, n: 100}
      regr_20-500: {dataset: bates_regr_20, n: 500}
      regr_100-500: {dataset: bates_regr_100, n: 500}
      classif_20-100: {dataset: bates_classif_20, n: 100}
      classif_20-500: {dataset: bates_classif_20, n: 500}
      friedman1-100: {dataset: friedman1, n: 100}
      friedman1-500: {dataset: friedman1, n: 500}
      chen_10-500: {dataset: chen_10, n: 500}

  # Every third case is reserved here too.
  comparison:
    cases_per_job: 3
    options:
      methods: [comparisons.foldwise, comparisons.holm, comparisons.own]
      percents: [90]
      dataset: random_labels
      learner: ridge
      n: 100
      test_size: 2000
      repetitions: 100
    cases:
      noise_2: {title: pure noise, separations: [0, 0]}
      noise_20: {title: pure noise, candidates: 20, separations: [0, 0]}
      noise_50: {title: pure noise, candidates: 50, separations: [0, 0], reserved: true}
      noise_auc: {title: pure noise by AUC, candidates: 5, separations: [0, 0], scoring: roc_auc}
      equal_10: {title: equal signal, candidates: 10, separations: [1.5, 1.5]}
      equal_30: {title: equal signal, candidates: 30, separations: [2.5, 2.5], n: 200, reserved: true}
      unequal_2: {title: unequal signal, separations: [1, 2]}
      unequal_10: {title: unequal signal, candidates: 10, separations: [0.5, 2]}
      unequal_30: {title: unequal signal, candidates: 30, separations: [1, 2], n: 200, reserved: true}
      unequal_auc: {title: unequal signal by AUC, candidates: 5, separations: [0.5, 2], scoring: roc_auc}
      penalties: {title: ridge penalties, dataset: linear_50, candidates: 15, vary: [alpha, 0.1, 1000]}
      depths: {title: tree depths, dataset: titanic_population, learner: tree, n: 200, candidates: 8, vary: [max_depth, 1, 8], reserved: true}
      neighbours: {title: neighbours, dataset: two_gaussians, learner: knn, candidates: 6, vary: [n_neighbors, 1, 21], test_size: 1000}
      ridge_or_tree: {title: ridge or tree, dataset: titanic_population, n: 400, against: tree}
      svm_or_knn: {title: SVM or k-NN, dataset: breast_cancer, learner: svm, n: 200, against: knn, reserved: true}
      groups: {title: penalties with groups, dataset: linear_20, n: 200, candidates: 8, vary: [alpha, 1, 1000], design: groups}
      time: {title: penalties in time, dataset: linear_20, n: 300, candidates: 8, vary: [alpha, 1, 1000], design: time}
      f1: {title: penalties by F1, dataset: titanic_population, n: 200, candidates: 8, vary: [alpha, 0.1, 300], scoring: f1, reserved: true}

  questions:
    cases_per_job: 4
    options: {methods: [ours.foldwise], percents: [90], n: 300, test_size: 8000, repetitions: 150}
    cases:
      segments_ridge: {methods: [questions.segments], dataset: linear_20, learner: ridge}
      segments_auc: {methods: [questions.segments], dataset: two_gaussians, learner: logistic, scoring: roc_auc}
      segments_tree: {methods: [questions.segments], dataset: two_gaussians, learner: tree}
      segments_booster: {methods: [questions.segments], dataset: friedman1, learner: lightgbm, repetitions: 100}
      gains_ridge: {methods: [questions.versus], dataset: linear_50, learner: ridge, candidates: 6, vary: [alpha, 0.1, 300]}
      gains_neighbours: {methods: [questions.versus], dataset: two_gaussians, learner: knn, candidates: 4, vary: [n_neighbors, 5, 35], scoring: roc_auc, test_size: 3000}
      gains_booster: {methods: [questions.versus], dataset: friedman1, learner: lightgbm, candidates: 3, vary: [num_leaves, 4, 12], repetitions: 100}
      gate_classes: {methods: [questions.gate], percents: [95], dataset: random_labels, learner: ridge, n: 1000, separations: [1.5, 1.5], repetitions: 400}
      gate_numbers: {methods: [questions.gate], percents: [95], dataset: linear_20, learner: ridge, n: 500, vary: [alpha, 0.1, 20], repetitions: 400}
      column_ridge: {methods: [questions.importance, questions.corrected_t], dataset: linear, learner: ridge}
      column_correlated: {methods: [questions.importance, questions.corrected_t], dataset: linear, learner: ridge, column_correlation: 0.9}
      column_lasso: {methods: [questions.importance, questions.corrected_t], dataset: linear_20, learner: lasso}
      column_correlated_lasso: {methods: [questions.importance, questions.corrected_t], dataset: linear_20, learner: lasso, column_correlation: 0.9, column_effect: 0.5}
      column_auc: {methods: [questions.importance, questions.corrected_t], dataset: two_gaussians, learner: logistic, scoring: roc_auc, column_effect: 0.45}
      column_booster: {methods: [questions.importance, questions.corrected_t], dataset: friedman1, learner: lightgbm, column_correlation: 0.5, column_effect: 3, repetitions: 100}
      rows_ridge: {methods: [questions.forecast], dataset: linear, learner: ridge}
      rows_wide_ridge: {methods: [questions.forecast], dataset: linear_50, learner: ridge, n: 150}
      rows_auc: {methods: [questions.forecast], dataset: two_gaussians_20, learner: logistic, scoring: roc_auc, n: 100}
      rows_tree: {methods: [questions.forecast], dataset: friedman1, learner: tree}
      rows_booster: {methods: [questions.forecast], dataset: friedman1, learner: lightgbm, repetitions: 100}
      specificity_logistic: {dataset: rare_events, learner: logistic, n: 250, scoring: specificity, threshold: 0.15}
      net_benefit_logistic: {dataset: rare_events, learner: logistic, n: 250, scoring: net_benefit, threshold: 0.15}
      calibration_slope_logistic: {dataset: rare_events, learner: logistic, n: 250, scoring: calibration_slope}
      calibration_intercept_logistic: {dataset: rare_events, learner: logistic, n: 250, scoring: calibration_intercept}
      net_benefit_booster: {dataset: rare_events, learner: lightgbm, n: 250, scoring: net_benefit, threshold: 0.15, repetitions: 100}
      calibration_slope_booster: {dataset: rare_events, learner: lightgbm, n: 250, scoring: calibration_slope, repetitions: 100}

  # The rule of choose_k and the limits of stability were fixed before these two were run.
  k_reserved:
    cases_per_job: 4
    options: {n: 100, ks: [5, 10, 50], test_size: 2000, repetitions: 400}
    cases:
      wine-tree: {dataset: wine, learner: tree}
      diabetes-tree: {dataset: diabetes, learner: tree, n: 150}
      diabetes-ridge: {dataset: diabetes, learner: ridge, n: 60}
      breast_cancer-logistic: {dataset: breast_cancer, learner: logistic}
      breast_cancer-knn: {dataset: breast_cancer, learner: knn, n: 200}
      heavy_tailed-knn: {dataset: heavy_tailed, learner: knn, n: 80}
      rare_class-tree: {dataset: rare_class, learner: tree, n: 300}
      two_gaussians_20-svm: {dataset: two_gaussians_20, learner: svm, n: 80}
      linear_50-ridge: {dataset: linear_50, learner: ridge, n: 80}
      linear-ridge: {dataset: linear, learner: ridge, n: 500}
      noisy_threshold-nearest_neighbour: {dataset: noisy_threshold, learner: nearest_neighbour}
      random_labels-ridge: {dataset: random_labels, learner: ridge}

  stability_reserved:
    cases_per_job: 3
    options: {rows: 100, m: 1, q: 2, samples: 300, draws_per_sample: 10, drops: 10, test_size: 300}
    cases:
      few_flips: {dataset: two_gaussians_20, learner: heavy_ridge}
      rare_flips: {dataset: rare_class, learner: knn}
      knn: {dataset: breast_cancer, learner: knn, rows: 200}
      tree: {dataset: wine, learner: tree}
      regression_tree: {dataset: diabetes, learner: tree}
      wide_ridge: {dataset: linear_20, learner: ridge}
      folds: {dataset: two_gaussians, learner: tree, m: 10}
      first_order: {dataset: titanic_population, learner: ridge, rows: 300, q: 1}
      # Here to break the interval: a vote between even classes flips only on a nearly tied sample.
      majority: {dataset: random_labels, learner: majority, samples: 100}

  certificate:
    datasets: [titanic_population]
    learners: [ridge]
    options:
      sizes: [50, 100, 200, 400, 800]
      error_draws: 600
      interval_draws: 30
      stability_draws: 100
      test_size: 500

  certificate_coverage:
    cases_per_job: 3
    options:
      {methods: [certificates.certify, certificates.holdout], percents: [95], sizes: [100],
       test_size: 5700, repetitions: 100}
    cases:
      titanic_ridge: {title: ridge on Titanic, dataset: titanic_population, learner: ridge, sizes: [100, 891], unlabeled: 418}
      titanic_tree: {title: tree on Titanic, dataset: titanic_population, learner: tree, sizes: [100, 891], unlabeled: 418}
      more_rows: {title: tree on Titanic, dataset: titanic_population, learner: tree, sizes: [2000]}
      titanic_svm: {title: SVM on Titanic, dataset: titanic_population, learner: svm, sizes: [100, 891], unlabeled: 418}
      titanic_neighbour: {title: 1-NN on Titanic, dataset: titanic_population, learner: nearest_neighbour, sizes: [891]}
      few_errors: {title: SVM on breast cancer, dataset: breast_cancer, learner: svm}
      wine_tree: {title: tree on wine, dataset: wine, learner: tree}
      no_noise: {title: tree without noise, dataset: threshold, learner: tree}
      few_rows: {title: tree on two Gaussians, dataset: two_gaussians, learner: tree, sizes: [30]}
      rare_class: {title: SVM on a rare class, dataset: rare_class, learner: svm, sizes: [300]}
      memoriser: {title: 1-NN on random labels, dataset: random_labels, learner: nearest_neighbour}
      capped_loss: {title: ridge with a capped loss, dataset: linear, learner: ridge, sizes: [100, 1000], loss_cap: 9}
      fifty_features: {title: ridge on 50 features, dataset: linear_50, learner: ridge, loss_cap: 9}
      unseen_class: {title: LDA with a Brier loss, dataset: rare_third_class, learner: lda, sizes: [300], loss: brier}
      # Two learners that are built to be unstable, and the one that refutes Theorem 4.
      parity: {title: parity of coin flips, dataset: bernoulli_mean, learner: parity, repetitions: 200}
      vote: {title: vote on coin flips, dataset: rare_coin, learner: vote, repetitions: 400}
      counterexample:
        {title: shrunken mean of flips, dataset: bernoulli_mean, learner: shrunken_mean,
         sizes: [100, 4000], test_size: 20000}

  related_rows:
    repetitions_per_job: 20
    options: {n: 500, repetitions: 100}
