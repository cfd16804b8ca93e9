# The replication. validation.yaml adds the validation. docs/configuration.md describes every key.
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

synthetic:
  rows: 1000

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
  rare_coin: {kind: bernoulli_mean, params: {p: 0.1}}
  gaussian_mean: {kind: gaussian_mean}
  line: {kind: linear, params: {dimension: 1, noise: 0}}
  linear_20: {kind: linear, params: {dimension: 20, noise: 1.0}}
  linear_50: {kind: linear, params: {dimension: 50, noise: 1.0}}
  rare_class: {kind: two_gaussians, params: {dimension: 5, separation: 2.0, prior: 0.05}}
  rare_events: {kind: two_gaussians, params: {dimension: 10, separation: 1.2, prior: 0.1}}
  two_gaussians_20: {kind: two_gaussians, params: {dimension: 20, separation: 4.0}}
  breast_cancer: {kind: bundled, params: {name: breast_cancer}}
  diabetes: {kind: bundled, params: {name: diabetes}}

# Cheng names no settings, so the four learners keep scikit-learn's defaults.
learners:
  svm: {kind: svm, params: {kernel: rbf, C: 1.0, gamma: scale}}
  tree: {kind: tree}
  knn: {kind: knn, params: {n_neighbors: 5}}
  ridge: {kind: ridge, params: {alpha: 1.0}}
  strong_ridge: {kind: ridge, params: {alpha: 50.0}}
  heavy_ridge: {kind: ridge, params: {alpha: 300.0}}
  nearest_neighbour: {kind: knn, params: {n_neighbors: 1}}
  # A search tree would choose afresh among equally near rows whenever any row is deleted.
  brute_neighbour: {kind: knn, params: {n_neighbors: 1, algorithm: brute}}
  shallow_tree: {kind: tree, params: {max_depth: 3}}
  majority_rule: {kind: tree, params: {min_impurity_decrease: 1}} # No split gains that much.

# Each entry writes results/NAME.csv. Its `datasets` and `learners` form a grid of cases, to which
# the `options` apply. An entry under `cases` overrides those, or adds a case with its own data set.
studies:
  # Stage loo_vs_empirical: leave-one-out error and training error against the risk.

  learning_curves:
    cases_per_job: 4
    datasets: [titanic, two_gaussians, linear, noisy_threshold, random_labels]
    learners: [svm, tree, knn, ridge]
    options: {sizes: [25, 50, 100, 200], test_size: 2000, repetitions: 50}
    cases:
      titanic: {sizes: [25, 50, 75, 100, 150, 300, 500, 792], repetitions: 200}

  small_samples:
    cases_per_job: 2
    datasets: [titanic]
    learners: [svm, tree]
    options: {sizes: [5, 10, 15], test_size: 2000, repetitions: 200}

  cheng_controls:
    cases_per_job: 5
    datasets: [titanic]
    learners: [svm, tree, shallow_tree, brute_neighbour]
    options: {sizes: [50, 100, 200, 400, 792], test_size: 99, drops: 50, repetitions: 50}
    cases:
      bagged_tree: {dataset: titanic, learner: tree, bags: 25, repetitions: 16}
      gaussians: {dataset: two_gaussians, learner: shallow_tree}

  # Stage estimate_stability: how far deleting rows changes the loss.

  stability_curves:
    cases_per_job: 4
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

  # Stage evaluate_theorems: Cheng's statements, Abou-Moustafa and Szepesvári's, and later bounds.

  cheng_classifiers:
    cases_per_job: 7
    # k-NN is not symmetric on Titanic's tied rows, and the theorems need it to be.
    datasets: [titanic_population, two_gaussians]
    learners: [svm, tree, ridge]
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
    cases_per_job: 2
    datasets: [titanic_population, two_gaussians]
    learners: [tree]
    options: {sizes: [25, 50, 100, 200, 400], draws: 100, drops: 10, test_size: 500}

  cheng_sgd:
    options: {sizes: [20, 100, 500], steps: [10, 100], step_sizes: [0.01, 0.1, 1], draws: 2000}

  cheng_labels:
    options: {sizes: [25, 100, 400], neighbours: [1, 5], m: 100, draws: 100, drops: 10, test_size: 500}

  coin_checks:
    options:
      coins: # rule, p, penalty
        [[constant, 0.3, 0], [mean, 0.3, 0], [mean, 0.3, 1], [mean, 0.3, 10], [mean, 0.3, 100],
         [mean, 0.3, 1000], [mean, 0.5, 0], [mean_near_half, 0.3, 0], [vote, 0.1, 0], [parity, 0.3, 0]]
      sizes: [[6, 3], [20, 2], [60, 3], [100, 10], [200, 10], [400, 400], [1000, 10]] # n, k
      deltas: [0.05, 0.01, 0.0001]
      draws: 50000

  learner_checks:
    cases_per_job: 4
    datasets: [titanic_population]
    learners: [svm, tree, knn, ridge]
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

  later_bounds:
    options:
      p: 0.3
      penalties: [0, 100]
      n: 240
      ks: [3, 5, 10, 24, 60]
      k: 10
      sizes: [30, 100, 300, 1000]
      loo_sizes: [30, 100, 1000, 10000, 100000]
      deltas: [0.05, 1.0e-6]
      draws: 50000

  # Stage sweep_k: the error of k-fold cross-validation against k.

  k_sweep:
    cases_per_job: 4
    datasets: [titanic_population, two_gaussians, linear]
    learners: [svm, tree, knn, ridge]
    options: {n: 100, ks: [3, 5, 10, 20, 50], corrected_up_to: 10, test_size: 2000, repetitions: 500}
    cases:
      linear: {repetitions: 200, test_size: 1000}
      full_svm: {dataset: titanic_population, learner: svm, n: 891, repetitions: 60}
      full_tree: {dataset: titanic_population, learner: tree, n: 891, repetitions: 100}
      full_knn: {dataset: titanic_population, learner: knn, n: 891, repetitions: 60}
      full_ridge: {dataset: titanic_population, learner: ridge, n: 891, repetitions: 300}
      majority: {dataset: random_labels, learner: majority_rule}

  k_bounds:
    cases_per_job: 8
    datasets: [titanic_population, two_gaussians]
    learners: [svm, tree, knn, ridge]
    options: {n: 100, ks: [3, 5, 10, 20, 50], draws: 100, test_size: 500}

  k_choice:
    cases_per_job: 4
    datasets: [linear, linear_20, linear_50]
    learners: [ridge]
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
      draws: 3000
