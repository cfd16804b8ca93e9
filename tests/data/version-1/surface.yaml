# What release 0.1.0 offers. Later releases may add to it, and never take from it.
signatures:
  audit: [estimator, X, y, task=None, loss=None, k=None, level=0.95, groups=None, drop=(), keep=(), prepare=None,
    max_rows=None, details=False, random_state=0, n_jobs=None]
  choose_k: [estimator, X, y, loss=None, max_fits=100, groups=None, random_state=0, n_jobs=None]
  cross_val_predict: [estimator, X, y, cv=10, method='predict', groups=None, random_state=0, n_jobs=None]
  cross_validate: [estimator, X, y, cv=10, loss=None, groups=None, random_state=0, n_jobs=None]
  risk_interval: [estimator, X, y, k=10, level=0.95, loss=None, groups=None, random_state=0, n_jobs=None]
  stability: [estimator, X, y, m=1, q=2, loss=None, groups=None, max_fits=400, random_state=0, n_jobs=None]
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
flags:
  audit: [-h, --help, --target, --model, --param, --prepare, --no-prepare, --json, --report, --task, --group,
    --drop, --keep, --categorical, --loss, --k, --level, --max-rows, --seed, --jobs, --encoding, --separator,
    --decimal, --date-order, --header-row, --sheet, --missing]
  replicate: [--directory, -d, --smoke, --configfile, --configfiles]
targets: [all, check_results, update_docs, results/report.html, results/data/titanic.csv, figures/cheng_bounds.csv,
  figures/cheng_bounds.pdf, figures/cheng_bounds.png, figures/cheng_bounds.txt, figures/cheng_counterexamples.csv,
  figures/cheng_counterexamples.pdf, figures/cheng_counterexamples.png, figures/cheng_counterexamples.txt,
  figures/cheng_figure_1.csv, figures/cheng_figure_1.pdf, figures/cheng_figure_1.png, figures/cheng_figure_1.txt,
  figures/cheng_figure_2.csv, figures/cheng_figure_2.pdf, figures/cheng_figure_2.png, figures/cheng_figure_2.txt,
  figures/counterexamples.csv, figures/counterexamples.pdf, figures/counterexamples.png, figures/counterexamples.txt,
  figures/coverage_against_width.csv, figures/coverage_against_width.pdf, figures/coverage_against_width.png,
  figures/coverage_against_width.txt, figures/coverage_by_setting.csv, figures/coverage_by_setting.pdf,
  figures/coverage_by_setting.png, figures/coverage_by_setting.txt, figures/estimate_errors.csv, figures/estimate_errors.pdf,
  figures/estimate_errors.png, figures/estimate_errors.txt, figures/k_choice.csv, figures/k_choice.pdf,
  figures/k_choice.png, figures/k_choice.txt, figures/k_sweep.csv, figures/k_sweep.pdf, figures/k_sweep.png,
  figures/k_sweep.txt, figures/k_tails.csv, figures/k_tails.pdf, figures/k_tails.png, figures/k_tails.txt,
  figures/ridge_map.csv, figures/ridge_map.pdf, figures/ridge_map.png, figures/ridge_map.txt, figures/risk_curves.csv,
  figures/risk_curves.pdf, figures/risk_curves.png, figures/risk_curves.txt, figures/stability_gain.csv,
  figures/stability_gain.pdf, figures/stability_gain.png, figures/stability_gain.txt, figures/stability_orders.csv,
  figures/stability_orders.pdf, figures/stability_orders.png, figures/stability_orders.txt, figures/stability_regularisation.csv,
  figures/stability_regularisation.pdf, figures/stability_regularisation.png, figures/stability_regularisation.txt,
  figures/stability_sizes.csv, figures/stability_sizes.pdf, figures/stability_sizes.png, figures/stability_sizes.txt,
  figures/tail_bounds.csv, figures/tail_bounds.pdf, figures/tail_bounds.png, figures/tail_bounds.txt,
  figures/three_terms.csv, figures/three_terms.pdf, figures/three_terms.png, figures/three_terms.txt,
  figures/verdicts.csv, figures/verdicts.md, figures/verdicts.pdf, figures/verdicts.png, figures/verdicts.tex,
  figures/verdicts.txt, results/checks.csv, results/cheng_classifiers.csv, results/cheng_exact.csv, results/cheng_labels.csv,
  results/cheng_sgd.csv, results/cheng_svm.csv, results/cheng_trees.csv, results/cheng_vc.csv, results/coin_checks.csv,
  results/coverage.csv, results/coverage_summary.csv, results/fold_checks.csv, results/k_bounds.csv, results/k_choice.csv,
  results/k_choice_summary.csv, results/k_sweep.csv, results/k_sweep_summary.csv, results/learner_checks.csv,
  results/learning_curves.csv, results/rate_checks.csv, results/ridge_map.csv, results/stability_calibration.csv,
  results/stability_curves.csv, results/verdicts.csv]
columns:
  figures/cheng_bounds.csv: [statement, setting, m, left, left_stderr, right, right_stderr]
  figures/cheng_counterexamples.csv: [statement, setting, m, left, left_stderr, right, right_stderr]
  figures/cheng_figure_1.csv: [dataset, learner, loss, n, quantity, mean, stderr, repetitions]
  figures/cheng_figure_2.csv: [dataset, learner, loss, n, quantity, mean, stderr, repetitions]
  figures/counterexamples.csv: [statement, setting, left, left_stderr, right, right_stderr, failure, failure_stderr,
    p, size, value, stderr, claimed]
  figures/coverage_against_width.csv: [setting, dataset, learner, n, reserved, level, method, repetitions,
    n_fits, coverage, coverage_stderr, risk_above, risk_below, width, width_stderr, ideal_width, relative_width,
    ours_coverage, ours_gap_stderr, ours_width]
  figures/coverage_by_setting.csv: [setting, dataset, learner, n, reserved, level, method, repetitions,
    n_fits, coverage, coverage_stderr, risk_above, risk_below, width, width_stderr, ideal_width, relative_width,
    ours_coverage, ours_gap_stderr, ours_width]
  figures/estimate_errors.csv: [dataset, learner, loss, n, quantity, mean, stderr, repetitions]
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
  figures/stability_gain.csv: [dataset, learner, n, rule, k, repetitions, n_fits, rows_fitted, bias, bias_stderr,
    spread, spread_stderr, rmse, rmse_stderr, ratio, ratio_stderr, gain, gain_stderr, tail, tail_stderr,
    holdout_tail, holdout_tail_stderr, instability, instability_stderr]
  figures/stability_orders.csv: [dataset, learner, loss, sweep, n, m, q, value, stderr, effective_draws,
    draws, loss_range, order, left, left_stderr, is_measured, u, u_stderr, w, w_stderr, envelope, every_order]
  figures/stability_regularisation.csv: [dataset, learner, loss, sweep, n, m, q, value, stderr, effective_draws,
    parameter, level, draws, loss_range]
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
    left_low, left_high, right, right_stderr, right_low, right_high, trivial, dataset, learner, m, stable,
    stable_stderr, greedy, greedy_stderr]
  results/cheng_vc.csv: [paper, section, statement, kind, claim, assumptions, setting, left, left_stderr,
    left_low, left_high, right, right_stderr, right_low, right_high, trivial, learner, d, noise, delta,
    fitted_exponent, claimed_exponent, m]
  results/coin_checks.csv: [paper, section, statement, kind, claim, assumptions, setting, left, left_stderr,
    left_low, left_high, right, right_stderr, right_low, right_high, trivial, dataset, learner, p, n,
    k, q, m, variable, slope, delta, u_alone, deciding_q, w_at_first_q, failure, failure_stderr, part_a,
    part_c, part_b, penalty]
  results/coverage.csv: [setting, dataset, learner, n, reserved, repetition, method, n_fits, risk, estimate,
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
  results/stability_calibration.csv: [dataset, learner, rows, n, m, q, samples, draws_per_sample, beta,
    beta_stderr, source, mean, mean_stderr, ratio, ratio_stderr, coverage, coverage_stderr]
  results/stability_curves.csv: [dataset, learner, loss, sweep, n, m, q, value, stderr, effective_draws,
    parameter, level, notion, tolerance, draws, loss_range]
  results/verdicts.csv: [paper, statement, verdict, evidence, tightness, settings, violations, section,
    kind, claim, assumptions]
