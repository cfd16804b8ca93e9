"""Both sides of each of the papers' statements, and the verdicts on them."""

from foldwise.replication.verdicts import write_verdicts


rule evaluate_theorems:
    """Evaluate the papers' theorems and the later bounds, and give each statement its verdict."""
    input:
        files_of(derived_from(experiments_of("evaluate_theorems"))),
        [] if CONFIG.standalone else files_of(["checks", "verdicts"]),


use rule loo_vs_empirical_case as evaluate_theorems_case with:
    """Compute both sides of some statements."""
    wildcard_constraints:
        experiment=one_of(experiments_of("evaluate_theorems")),


use rule loo_vs_empirical_table as evaluate_theorems_table with:
    """Gather the sides of the statements."""
    wildcard_constraints:
        table=one_of(experiments_of("evaluate_theorems")),
    localrule: True


use rule summarise as evaluate_theorems_remarks with:
    """Check the papers' remarks against the tables of the other stages."""
    wildcard_constraints:
        table=one_of(name for name in study.TABLES if name in TABLES and name in CHECKS),
    localrule: True


rule evaluate_theorems_verdicts:
    """Put every check to the one rule."""
    input:
        files_of([name for name in CHECKS if name in TABLES]),
    output:
        checks="results/checks.csv",
        verdicts="results/verdicts.csv",
    localrule: True
    params:
        code=fingerprint(write_verdicts.__module__),
    run:
        write_verdicts(input, output.checks, output.verdicts)
