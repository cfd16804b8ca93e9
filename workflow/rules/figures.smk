"""From tables to what a reader puts in a document."""

PAPER_FIGURES = figures_of("loo_vs_empirical", "estimate_stability", "evaluate_theorems", None)
COMMITTED = {
    table.stem: table
    for folder in ("figures", "docs/validation")
    for table in sorted(ROOT.glob(f"{folder}/*.csv"))
    if table.stem in FIGURES
}


rule paper_figures:
    """Draw the papers' figures, and those of stability, the theorems and the verdicts."""
    input:
        figure_files(PAPER_FIGURES),


rule paper_figures_plot:
    """Draw a figure in each format, and write its table and its caption."""
    input:
        FIRST_RUN,
        unpack(lambda wildcards: inputs_of(FIGURES[wildcards.figure])),
    output:
        images=[f"{FIGURE_FOLDER}/{{figure}}.{suffix}" for suffix in CONFIG.figures.formats],
        table=f"{FIGURE_FOLDER}/{{figure}}.csv",
        caption=f"{FIGURE_FOLDER}/{{figure}}.txt",
        preview=report(
            "results/previews/{figure}.png",
            caption="../report/figure.rst",
            category=lambda wildcards: STUDIES[FIGURES[wildcards.figure].study].title,
            labels={"figure": "{figure}"},
        ),
    wildcard_constraints:
        figure=one_of(PAPER_FIGURES),
    log:
        "logs/figures/{figure}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        code=lambda wildcards: code_of(FIGURES[wildcards.figure]),
        style=CONFIG.figures.model_dump(),
    script:
        "../scripts/draw_figure.py"


rule k_sweep_figures:
    """Draw the figures on the choice of k."""
    input:
        figure_files(figures_of("sweep_k")),


use rule paper_figures_plot as k_sweep_figures_plot with:
    """Draw a figure on the choice of k."""
    wildcard_constraints:
        figure=one_of(figures_of("sweep_k")),


rule redraw:
    """Draw every figure in the config's style, from the committed tables and with no simulation."""
    input:
        # Full paths, which the rules above do not offer to make.
        list(COMMITTED.values()),
    output:
        expand("results/redrawn/{figure}.{suffix}", figure=COMMITTED, suffix=[*CONFIG.figures.formats, "txt"]),
    log:
        "logs/redraw.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=2000,
        runtime=10,
    threads: 4
    params:
        code=lambda wildcards: [code_of(FIGURES[name]) for name in COMMITTED],
        style=CONFIG.figures.model_dump(),
    script:
        "../scripts/redraw.py"


rule export_verdicts:
    """Write the verdicts and the headline numbers, for a reader's own document."""
    input:
        FIRST_RUN,
        verdicts=["results/verdicts.csv"],
        findings=findings_of(REPLICATION),
    output:
        markdown=f"{FIGURE_FOLDER}/verdicts.md",
        latex=f"{FIGURE_FOLDER}/verdicts.tex",
        macros=f"{FIGURE_FOLDER}/macros.tex",
    log:
        "logs/export_verdicts.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        code=fingerprint("foldwise.replication.quotes"),
    script:
        "../scripts/export_verdicts.py"
