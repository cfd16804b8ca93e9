"""The validation of the library's own methods, which config/validation.yaml sets up."""

VALIDATION_TABLES = [name for name in TABLES if name not in PAPER_TABLES]


rule validation:
    """Measure the coverage and width of the library's intervals, and of their rivals."""
    input:
        files_of(VALIDATION_TABLES),
        figure_files(figures_of("validation"), VALIDATION_FOLDER),
        findings_of(VALIDATION),


use rule loo_vs_empirical_case as validation_case with:
    """Put the methods to fresh samples of some settings."""
    wildcard_constraints:
        experiment=one_of(experiments_of("validation")),


use rule loo_vs_empirical_table as validation_table with:
    """Gather an experiment of the validation."""
    wildcard_constraints:
        table=one_of(experiments_of("validation")),
    localrule: True


use rule summarise as validation_summary with:
    """Summarise an experiment of the validation."""
    wildcard_constraints:
        table=one_of(name for name in study.TABLES if name in VALIDATION_TABLES),
    localrule: True


use rule paper_figures_plot as validation_plot with:
    """Draw a figure of the validation."""
    wildcard_constraints:
        folder=one_of({VALIDATION_FOLDER, REDRAWN}),
        figure=one_of(figures_of("validation")),
    localrule: True


use rule report_findings as validation_findings with:
    """State the findings of a study of the validation."""
    wildcard_constraints:
        study=one_of(VALIDATION),
    localrule: True


use rule check_results as check_validation with:
    """Say whether the validation's headline results match the committed ones."""
    input:
        findings_of(VALIDATION),
    localrule: True


if IS_DEFAULT:

    use rule update_docs as update_validation_docs with:
        """Rewrite the results of the validation that the README and the docs quote."""
        input:
            findings_of(VALIDATION),
        localrule: True
