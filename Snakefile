"""Replicate two papers on cross-validation and stability: `snakemake --cores all`."""

import copy

from snakemake.utils import min_version

min_version("9.0")

GIVEN = copy.deepcopy(config)


configfile: f"{workflow.basedir}/config/config.yaml"
configfile: f"{workflow.basedir}/config/validation.yaml"


# Merging cannot remove a key, so a standalone config takes these parts from no other.
if str(config.get("standalone")).lower() == "true":
    config.update({key: GIVEN.get(key, {}) for key in ("datasets", "learners", "studies")})


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/experiments.smk"
include: "workflow/rules/theorems.smk"
include: "workflow/rules/committed.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/validation.smk"


rule all:
    """The whole replication: every stage but the validation."""
    default_target: True
    input:
        [] if CONFIG.standalone else rules.synthetic.output,
        rules.loo_vs_empirical.input,
        rules.estimate_stability.input,
        rules.evaluate_theorems.input,
        rules.sweep_k.input,
        rules.paper_figures.input,
        rules.k_sweep_figures.input,
        gallery_and_exports(FIGURE_FOLDER),
        rules.report.output,
