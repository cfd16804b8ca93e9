# The figures of paper.tex, which says how to build it.
figures:
  formats: [pgf, pdf]
  width: 397.5pt # what \the\textwidth prints in the paper
  font: serif
  font_size: 8
  only: [cheng_figure_1, cheng_figure_2, risk_curves, stability_sizes, counterexamples, k_sweep, verdicts]
  panels:
    risk_curves: {datasets: [titanic, two_gaussians]}
    stability_sizes: {learners: [svm, tree]}
