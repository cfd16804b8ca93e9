# The full study. docs/configuration.md describes every key.
seed: 1

titanic:
  source: snapshot # or download
  url: https://raw.githubusercontent.com/paulhendricks/titanic/53be2fd391100044594de004d559858077a10c43/inst/data-raw/train.csv
  sha256: 7d118fef8b6ccf7f81111877bc388536f7b1e498a655e3d649d19aaa010e9f6f
  timeout: 30

figures:
  formats: [png, pdf]
  width: 7.0 # inches
  font_size: 8 # points
  dpi: 200

datasets:
  titanic: {kind: titanic}
  titanic_population: {kind: titanic, resample: true}
  two_gaussians: {kind: two_gaussians, params: {dimension: 5, separation: 2.0}}
  linear: {kind: linear, params: {dimension: 5, noise: 1.0}}
  heavy_tailed: {kind: heavy_tailed, params: {dimension: 5, noise: 1.0, degrees_of_freedom: 5}}
  threshold: {kind: threshold}
  noisy_threshold: {kind: threshold, params: {label_noise: 0.1}}
  random_labels: {kind: random_labels, params: {dimension: 5}}
  bernoulli_mean: {kind: bernoulli_mean, params: {p: 0.3}}
  gaussian_mean: {kind: gaussian_mean}
  linear_20: {kind: linear, params: {dimension: 20, noise: 1.0}}
  linear_50: {kind: linear, params: {dimension: 50, noise: 1.0}}
  rare_class: {kind: two_gaussians, params: {dimension: 5, separation: 2.0, prior: 0.05}}
  two_gaussians_20: {kind: two_gaussians, params: {dimension: 20, separation: 4.0}}
  breast_cancer: {kind: bundled, params: {name: breast_cancer}}
  diabetes: {kind: bundled, params: {name: diabetes}}
  wine: {kind: bundled, params: {name: wine}}

# Cheng names no settings, so the four learners keep scikit-learn's defaults.
learners:
  svm: {kind: svm, params: {kernel: rbf, C: 1.0, gamma: scale}}
  tree: {kind: tree}
  knn: {kind: knn, params: {n_neighbors: 5}}
  ridge: {kind: ridge, params: {alpha: 1.0}}
  strong_ridge: {kind: ridge, params: {alpha: 50.0}}
  heavy_ridge: {kind: ridge, params: {alpha: 300.0}}
  nearest_neighbour: {kind: knn, params: {n_neighbors: 1}}
  # Solved to its optimum, which lets the fast engine run.
  logistic: {kind: logistic, params: {solver: newton-cholesky, tol: 1.0e-10}}

studies:
  learning_curves:
    datasets: [titanic, two_gaussians, linear, noisy_threshold, random_labels]
    learners: [svm, tree, knn, ridge]
    options: {sizes: [25, 50, 100, 200], test_size: 2000, repetitions: 50}
    cases:
      titanic: {sizes: [25, 50, 75, 100, 150, 300, 500, 792], repetitions: 200}

  stability_curves:
    datasets: [titanic_population, two_gaussians, linear]
    learners: [svm, tree, knn, ridge]
    options:
      sizes: [25, 50, 100, 200, 400]
      n: 100
      fold_sizes: [1, 2, 5, 10, 20]
      k: 10
      highest_order: 4
      regularisation:
        svm: {C: [0.3, 1, 10, 100]}
        tree: {min_samples_leaf: [1, 3, 10, 30]}
        knn: {n_neighbors: [1, 5, 15, 45]}
        ridge: {alpha: [0.1, 1, 10, 100]}
      tolerance: 0.02
      draws: 100
      drops: 10
      test_size: 200

  stability_calibration:
    datasets: [two_gaussians]
    learners: [svm, tree, knn, ridge]
    run: [regression, folds]
    options: {rows: 100, m: 1, q: 2, samples: 100, draws_per_sample: 20, drops: 10, test_size: 200}
    cases:
      regression: {dataset: linear, learner: ridge}
      folds: {dataset: titanic_population, learner: ridge, m: 10, q: 1}

  cheng_classifiers:
    # k-NN is not symmetric on Titanic's tied rows, and the theorems need it to be.
    datasets: [titanic_population, two_gaussians]
    learners: [svm, tree, ridge]
    run: [two_gaussians-knn]
    options: {sizes: [25, 100, 400], deltas: [0.05, 0.5], draws: 100, drops: 10, test_size: 1000}
    cases:
      two_gaussians-knn: {dataset: two_gaussians, learner: knn}

  cheng_vc:
    options:
      threshold_sizes: [30, 100, 300, 1000]
      cell_sizes: [30, 100, 1000, 10000, 1000000]
      deltas: [0.05, 0.5]
      draws: 2000

  cheng_exact:
    options:
      sizes: [10, 100, 1000]
      neighbour_sizes: [4, 6, 8, 10, 12]
      penalties: [0, 1, 100]
      deltas: [0.05, 0.5]

  cheng_svm:
    options:
      sizes: [20, 50, 100, 200]
      penalties: [0.1, 1, 10]
      searches: 3
      tail_sizes: [20, 100]
      tail_penalties: [0.5, 2]
      deltas: [0.05, 0.5]
      draws: 50

  cheng_trees:
    datasets: [titanic_population, two_gaussians]
    learners: [tree]
    options:
      sizes: [25, 50, 100, 200, 400]
      split_size: 100
      slack: 1
      max_depth: 3
      draws: 100
      drops: 10
      test_size: 500

  cheng_sgd:
    options: {sizes: [20, 100, 500], steps: [10, 100], step_sizes: [0.01, 0.1, 1], draws: 2000}

  cheng_labels:
    options: {sizes: [25, 100, 400], neighbours: [1, 5], m: 100, draws: 100, drops: 10, test_size: 500}

  coin_checks:
    options:
      coins: # rule, p, penalty
        - [constant, 0.3, 0]
        - [mean, 0.3, 0]
        - [mean, 0.3, 1]
        - [mean, 0.3, 10]
        - [mean, 0.3, 100]
        - [mean, 0.3, 1000]
        - [mean, 0.5, 0]
        - [mean_near_half, 0.3, 0]
        - [vote, 0.1, 0]
        - [parity, 0.3, 0]
      sizes: [[6, 3], [20, 2], [60, 3], [100, 10], [200, 10], [400, 400], [1000, 10]] # n, k
      deltas: [0.05, 0.01, 0.0001]
      draws: 50000
      asymmetric_sizes: [6, 100]

  learner_checks:
    datasets: [titanic_population]
    learners: [svm, tree, knn, ridge]
    run: [gaussians_knn, gaussians_ridge, linear_ridge, linear_heavy_ridge]
    options:
      sizes: [[100, 10], [400, 10]]
      deltas: [0.05]
      population: 1000
      loss_cap: 9
      error_draws: 750
      stability_draws: 200
      fold_draws: 50
    cases:
      gaussians_knn: {dataset: two_gaussians, learner: knn}
      gaussians_ridge: {dataset: two_gaussians, learner: ridge}
      linear_ridge: {dataset: linear, learner: ridge}
      linear_heavy_ridge: {dataset: linear, learner: heavy_ridge}

  rate_checks:
    options:
      sizes: [100, 300, 1000, 3000]
      fold_sizes: [4, 8, 16, 32, 64]
      tail_sizes: [100, 1000, 10000, 100000, 1000000]
      delta: 0.05
      ridge_draws: 250
      tail_draws: 20000

  k_sweep:
    datasets: [titanic_population, two_gaussians]
    learners: [svm, tree, knn, ridge]
    options: {n: 100, ks: [3, 5, 10, 20, 50], test_size: 2000, repetitions: 500}

  k_bounds:
    datasets: [titanic_population, two_gaussians]
    learners: [svm, tree, knn, ridge]
    options: {n: 100, ks: [3, 5, 10, 20, 50], draws: 100, test_size: 500}

  k_choice:
    datasets: [linear, linear_20, linear_50]
    learners: [ridge]
    run: [strong_penalty, nearest_neighbour, regression_knn, regression_tree, few_errors]
    options: {n: 60, ks: [3, 5, 10, 20], test_size: 2000, repetitions: 500}
    cases:
      strong_penalty: {dataset: linear_50, learner: strong_ridge}
      nearest_neighbour: {dataset: two_gaussians, learner: nearest_neighbour}
      regression_knn: {dataset: diabetes, learner: knn}
      regression_tree: {dataset: linear, learner: tree}
      few_errors: {dataset: breast_cancer, learner: svm}

  ridge_map:
    options:
      n: 60
      dimensions: [3, 15, 30, 48, 60, 90]
      penalties: [0.01, 1, 10, 100, 1000]
      ks: [3, 5, 10, 20]
      draws: 300

  coverage:
    options: {test_size: 2000, repetitions: 1000, dear_repetitions: 100, nested_partitions: 5}
    run:
      - linear-ridge
      - linear_50-ridge
      - linear_20-ridge
      - heavy_tailed-ridge
      - linear_50-strong_ridge
      - diabetes-ridge
      - two_gaussians-nearest_neighbour
      - rare_class-knn
      - heavy_tailed-knn
      - breast_cancer-knn
      - diabetes-knn
      - wine-knn
      - two_gaussians-tree
      - titanic_population-tree
      - rare_class-tree
      - noisy_threshold-tree
      - two_gaussians-svm
      - breast_cancer-svm
      - titanic_population-svm
      - random_labels-svm
      - two_gaussians_20-logistic
      - rare_class-logistic
      - breast_cancer-logistic
      - titanic_population-logistic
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
