# The audit's JSON keys and the tables' columns that version 1 stored, and that tests hold to.
attributes:
  cross_validate: [estimate, method, losses, predictions, rows]
  risk_interval: [estimate, low, high, level, n_fits, losses]
  choose_k: [k, n_fits, table]
  stability: [beta, stderr, n, n_fits]
  audit: [target, task, n_classes, n_rows, n_rows_used, n_rows_without_target, n_groups, columns, dropped,
    loss, k, level, seed, baseline, baseline_rule, models, differences, warnings, model, inputs, estimate,
    low, high, train_error, probe_rows, beta, beta_stderr, beta_n, beta_limit, stability, recommended_k,
    details]
details: [learning_curve, k_sweep, influence, rows_tried]
json:
  audit: [target, task, n_classes, n_rows, n_rows_used, n_rows_without_target, n_groups, columns, dropped,
    loss, k, level, seed, baseline, baseline_rule, models, differences, warnings, model, inputs, estimate,
    low, high, train_error, probe_rows, beta, beta_stderr, beta_n, beta_limit, stability, recommended_k]
  models: [model, inputs, estimate, low, high, train_error, probe_rows, beta, beta_stderr, beta_n, beta_limit,
    stability, recommended_k]
  differences: [first, second, estimate, low, high]
columns:
  figures/cheng_bounds.csv: [statement, setting, m, left, left_stderr, right, right_stderr]
  figures/cheng_counterexamples.csv: [statement, setting, m, left, left_stderr, right, right_stderr]
  figures/cheng_figure_1.csv: [dataset, learner, loss, n, quantity, mean, stderr, repetitions]
  figures/cheng_figure_2.csv: [dataset, learner, loss, n, quantity, mean, stderr, repetitions]
  figures/counterexamples.csv: [statement, setting, left, left_stderr, right, right_stderr, failure, failure_stderr,
    p, size, value, stderr, claimed]
  figures/k_choice.csv: [dataset, learner, n, rule, k, repetitions, n_fits, rows_fitted, bias, bias_stderr,
    spread, spread_stderr, rmse, rmse_stderr, ratio, ratio_stderr, gain, gain_stderr, tail, tail_stderr,
    holdout_tail, holdout_tail_stderr, instability, instability_stderr]
  figures/k_sweep.csv: [dataset, learner, n, rule, k, repetitions, n_fits, rows_fitted, bias, bias_stderr,
    spread, spread_stderr, rmse, rmse_stderr, ratio, ratio_stderr, gain, gain_stderr, tail, tail_stderr,
    holdout_tail, holdout_tail_stderr, instability, instability_stderr]
  figures/k_tails.csv: [dataset, learner, n, rule, k, repetitions, n_fits, rows_fitted, bias, bias_stderr,
    spread, spread_stderr, rmse, rmse_stderr, ratio, ratio_stderr, gain, gain_stderr, tail, tail_stderr,
    holdout_tail, holdout_tail_stderr, instability, instability_stderr, equal_folds, theorem_4, theorem_4_stderr,
    repaired, repaired_stderr, repaired_high]
  figures/ridge_map.csv: [n, dimension, penalty, draws, k, rmse, rmse_stderr, ratio, ratio_stderr, instability,
    instability_stderr, resubstitution_rmse, resubstitution_rmse_stderr, unsure, share, k_label, instability_label]
  figures/risk_curves.csv: [dataset, learner, loss, n, quantity, mean, stderr, repetitions]
  figures/stability_orders.csv: [dataset, learner, loss, sweep, n, m, q, value, stderr, effective_draws,
    draws, loss_range, order, left, left_stderr, is_measured, u, u_stderr, w, w_stderr, envelope, every_order]
  figures/stability_sizes.csv: [dataset, learner, loss, sweep, n, m, q, value, stderr, effective_draws,
    draws, loss_range, exponent, exponent_stderr]
  figures/tail_bounds.csv: [statement, setting, left, left_stderr, right, right_stderr]
  figures/three_terms.csv: [statement, setting, left, left_stderr, right, right_stderr]
  figures/verdicts.csv: [paper, statement, verdict, tightness, settings, violations]
  results/checks.csv: [paper, section, statement, kind, claim, assumptions, setting, left, left_stderr,
    left_low, left_high, right, right_stderr, right_low, right_high, trivial, basis, ratio, outcome]
  results/cheng_classifiers.csv: [paper, section, statement, kind, claim, assumptions, setting, left,
    left_stderr, left_low, left_high, right, right_stderr, right_low, right_high, trivial, dataset, learner,
    m, cut_off, delta]
  results/cheng_exact.csv: [paper, section, statement, kind, claim, assumptions, setting, left, left_stderr,
    left_low, left_high, right, right_stderr, right_low, right_high, trivial, gamma, dataset, learner,
    k, fitted_exponent, claimed_exponent, m, illustrates, delta, p, penalty]
  results/cheng_labels.csv: [paper, section, statement, kind, claim, assumptions, setting, left, left_stderr,
    left_low, left_high, right, right_stderr, right_low, right_high, trivial, dataset, learner, k, m,
    true_gap, true_gap_stderr, true_uniform, random_gap, random_gap_stderr, random_uniform]
  results/cheng_sgd.csv: [paper, section, statement, kind, claim, assumptions, setting, left, left_stderr,
    left_low, left_high, right, right_stderr, right_low, right_high, trivial, dataset, learner, T, r,
    m, L, seeds_violating, seeds_violating_stderr]
  results/cheng_svm.csv: [paper, section, statement, kind, claim, assumptions, setting, left, left_stderr,
    left_low, left_high, right, right_stderr, right_low, right_high, trivial, learner, penalty, m, delta]
  results/cheng_trees.csv: [paper, section, statement, kind, claim, assumptions, setting, left, left_stderr,
    left_low, left_high, right, right_stderr, right_low, right_high, trivial, dataset, learner, m]
  results/cheng_vc.csv: [paper, section, statement, kind, claim, assumptions, setting, left, left_stderr,
    left_low, left_high, right, right_stderr, right_low, right_high, trivial, learner, d, noise, delta,
    fitted_exponent, claimed_exponent, m]
  results/coin_checks.csv: [paper, section, statement, kind, claim, assumptions, setting, left, left_stderr,
    left_low, left_high, right, right_stderr, right_low, right_high, trivial, dataset, learner, p, n,
    k, q, m, variable, slope, delta, u_alone, deciding_q, w_at_first_q, failure, failure_stderr, part_a,
    part_c, part_b, penalty]
  results/coverage.csv: [setting, dataset, learner, n, reserved, repetition, method, n_fits, estimate,
    low_90, high_90, low_95, high_95]
  results/coverage_summary.csv: [setting, dataset, learner, n, reserved, level, method, repetitions, n_fits,
    coverage, coverage_stderr, risk_above, risk_below, width, width_stderr, ideal_width, relative_width,
    ours_coverage, ours_gap_stderr, ours_width]
  results/fold_checks.csv: [paper, section, statement, kind, claim, assumptions, setting, left, left_stderr,
    left_low, left_high, right, right_stderr, right_low, right_high, trivial, learner, n, dimension, penalty,
    instability]
  results/k_bounds.csv: [dataset, learner, n, k, equal_folds, theorem_4, theorem_4_stderr, repaired, repaired_stderr,
    repaired_high]
  results/k_choice.csv: [dataset, learner, n, repetition, rule, k, n_fits, estimate, holdout, risk, squared_change,
    loss_variance]
  results/k_choice_summary.csv: [dataset, learner, n, rule, k, repetitions, n_fits, rows_fitted, bias,
    bias_stderr, spread, spread_stderr, rmse, rmse_stderr, ratio, ratio_stderr, gain, gain_stderr, tail,
    tail_stderr, holdout_tail, holdout_tail_stderr, instability, instability_stderr]
  results/k_sweep.csv: [dataset, learner, n, repetition, rule, k, n_fits, estimate, holdout, risk, squared_change,
    loss_variance]
  results/k_sweep_summary.csv: [dataset, learner, n, rule, k, repetitions, n_fits, rows_fitted, bias,
    bias_stderr, spread, spread_stderr, rmse, rmse_stderr, ratio, ratio_stderr, gain, gain_stderr, tail,
    tail_stderr, holdout_tail, holdout_tail_stderr, instability, instability_stderr]
  results/learner_checks.csv: [paper, section, statement, kind, claim, assumptions, setting, left, left_stderr,
    left_low, left_high, right, right_stderr, right_low, right_high, trivial, dataset, learner, n, k,
    q, u_alone, deciding_q, w_at_first_q, delta, failure, failure_stderr, part_a, part_c, part_b]
  results/learning_curves.csv: [dataset, learner, n, repetition, train_error, loo_error, risk, risk_stderr,
    loss]
  results/rate_checks.csv: [paper, section, statement, kind, claim, assumptions, setting, left, left_stderr,
    left_low, left_high, right, right_stderr, right_low, right_high, trivial, dataset, learner, p, span,
    fitted_exponent, claimed_exponent, point_of, against, size, value, stderr, penalty, q, folds, delta,
    claimed]
  results/ridge_map.csv: [n, dimension, penalty, draws, k, rmse, rmse_stderr, ratio, ratio_stderr, instability,
    instability_stderr, resubstitution_rmse, resubstitution_rmse_stderr]
  results/stability_curves.csv: [dataset, learner, loss, sweep, n, m, q, value, stderr, effective_draws,
    parameter, level, notion, tolerance, draws, loss_range]
  results/verdicts.csv: [paper, statement, verdict, evidence, tightness, settings, violations, section,
    kind, claim, assumptions]
