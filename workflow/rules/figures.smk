"""From tables to what a reader puts in a document."""

import re

from foldwise.replication import gallery, quotes
from foldwise.simulation import drawing

PAPER_FIGURES = figures_of("loo_vs_empirical", "estimate_stability", "evaluate_theorems", None)
GALLERY = [*PAPER_FIGURES, *figures_of("sweep_k")]
EXPORTS = ["verdicts.md", "verdicts.tex", "macros.tex"]
FOLDERS = one_of({FIGURE_FOLDER, REDRAWN})
WRITTEN = one_of(
    f"{re.escape(path)}$"
    for folder, own in [(FIGURE_FOLDER, VALIDATION_FOLDER), (REDRAWN, REDRAWN)]
    for path in [
        *figure_files(GALLERY, folder),
        *figure_files(figures_of("validation"), own),
        *gallery_and_exports(folder),
    ]
)


rule paper_figures:
    """Draw the papers' figures, and those of stability, the theorems and the verdicts."""
    input:
        figure_files(PAPER_FIGURES),


rule paper_figures_plot:
    """Draw a figure in each format, and write its table and its captions."""
    input:
        FIRST_RUN,
        unpack(figure_inputs),
    output:
        [f"{{folder}}/{{figure}}.{suffix}" for suffix in SUFFIXES if suffix != "txt"],
        caption="{folder}/{figure}.txt",
        preview=report(
            "results/previews/{folder}/{figure}.png",
            caption="../report/figure.rst",
            category=lambda wildcards: STUDIES[FIGURES[wildcards.figure].study].title,
            labels={"figure": "{figure}"},
        ),
    wildcard_constraints:
        folder=FOLDERS,
        figure=one_of(PAPER_FIGURES),
    localrule: True
    params:
        code=lambda wildcards: fingerprint(FIGURES[wildcards.figure].module, drawing.__name__),
        style=CONFIG.figures.model_dump(exclude={"only"}),
        stamp=lambda wildcards: stamp_of(FIGURES[wildcards.figure]),
    run:
        table = figure_table(wildcards.figure, input)
        drawing.write_figure(wildcards.figure, table, CONFIG.figures, params.stamp, wildcards.folder, output.preview)


rule k_sweep_figures:
    """Draw the figures on the choice of k."""
    input:
        figure_files(figures_of("sweep_k")),


use rule paper_figures_plot as k_sweep_figures_plot with:
    """Draw a figure on the choice of k."""
    wildcard_constraints:
        folder=FOLDERS,
        figure=one_of(figures_of("sweep_k")),
    localrule: True


rule redraw:
    """Draw the figures into results/redrawn/, from the committed tables where the config fits them."""
    input:
        redrawn_files,


rule gallery:
    """Write the page that shows every figure, with its point, its table and its command."""
    input:
        FIRST_RUN,
        expand("{{folder}}/{figure}.txt", figure=GALLERY),
    output:
        "{folder}/README.md",
    wildcard_constraints:
        folder=FOLDERS,
    localrule: True
    params:
        tables={name: tables_of(FIGURES[name]) for name in GALLERY},
        formats=CONFIG.figures.formats,
        code=fingerprint(gallery.__name__),
    run:
        write_atomically(output[0], gallery.page(params.tables, wildcards.folder, params.formats).encode())


rule export_verdicts:
    """Write the verdicts and the headline numbers, for a reader's own document."""
    input:
        FIRST_RUN,
        unpack(export_inputs),
    output:
        [f"{{folder}}/{name}" for name in EXPORTS],
    wildcard_constraints:
        folder=one_of([]) if CONFIG.standalone else FOLDERS,
    localrule: True
    params:
        code=fingerprint(quotes.__name__),
        stamp=exports_stamp,
    run:
        for path, data in zip(output, exported(input, params.stamp), strict=True):
            write_atomically(path, data)


rule no_such_figure:
    """Refuse a figure's file that this config does not write, and say what to ask for."""
    input:
        refuse,
    output:
        "{folder}/{name}.{suffix}",
    wildcard_constraints:
        folder=f"(?!{WRITTEN})(?:figures|docs/validation|results/(?:figures|validation|redrawn))",
        name=r"\w+",
