"""When `redraw` may take a committed table in place of a simulation.

Each caption for LaTeX, and the file of macros, opens with a stamp: a hash of the settings behind
its numbers. A committed file serves only a config whose settings give the same stamp.
"""

import hashlib


def settings_behind(table):
    """All that the config and a user's own files contribute to a result table."""
    if table == "distributions":
        return [CONFIG.seed, CONFIG.synthetic.rows, SYNTHETIC]
    if table in ("checks", "verdicts"):
        return [settings_behind(name) for name in CHECKS if name in TABLES]
    if table not in JOBS:
        return [settings_behind(name) for name in tables_of(study.TABLES[table])]
    cases = [case for job in JOBS[table].values() for case in job.cases]
    models = {model for case in cases for model in case.own_models}
    users_models = [m for m in sorted(models) if m.split(".")[0] not in ("foldwise", "sklearn", "lightgbm")]
    return [
        [case.model_dump_json(exclude_defaults=True) for case in cases],
        [checksums(job.data_files()) for job in JOBS[table].values()],
        [fingerprint(model) for model in users_models],
    ]


def stamp_of(*products):
    settings = [settings_behind(table) for product in products for table in tables_of(product)]
    return f"% settings {hashlib.sha256(repr(settings).encode()).hexdigest()[:16]}\n"


def has_stamp(path, stamp):
    return path.exists() and path.read_text("utf-8").startswith(stamp)


def committed_table(name):
    """The figure's committed table, if it has this config's numbers. No rule makes a full path."""
    for folder in (ROOT / "figures", ROOT / "docs/validation"):
        if has_stamp(folder / f"{name}.caption.tex", stamp_of(FIGURES[name])):
            return folder / f"{name}.csv"
    return None


def exports_stamp(wildcards=None):
    return stamp_of(*(FINDINGS[name] for name in REPLICATION))


def are_exports_committed():
    return has_stamp(ROOT / "figures/macros.tex", exports_stamp())


def figure_inputs(wildcards):
    if is_redraw() and wildcards.folder == REDRAWN and committed_table(wildcards.figure):
        return {"committed": committed_table(wildcards.figure)}
    return inputs_of(FIGURES[wildcards.figure])


def figure_table(name, files):
    """The figure's table, from the files of `figure_inputs`."""
    return read_tables([files.committed]) if files.get("committed") else FIGURES[name].from_files(files)


def export_inputs(wildcards):
    if is_redraw() and wildcards.folder == REDRAWN and are_exports_committed():
        return {"committed": [ROOT / "figures" / name for name in EXPORTS]}
    return {"verdicts": ["results/verdicts.csv"], "findings": findings_of(REPLICATION)}


def exported(files, stamp):
    """The content of each of EXPORTS, from the files of `export_inputs`."""
    if committed := files.get("committed"):
        return [Path(path).read_bytes() for path in committed]
    verdicts = read_tables(files.verdicts)
    texts = [quotes.markdown(verdicts), quotes.latex(verdicts), stamp + quotes.macros(files.findings)]
    return [text.encode() for text in texts]


def redrawn_files(wildcards):
    """The validation is slow, so its figures must be committed, or else asked for by name."""
    only = CONFIG.figures.only
    names = [*GALLERY, *(name for name in figures_of("validation") if only or committed_table(name))]
    stale = [name for name in names if not committed_table(name)]
    if stale:
        print(
            f"No committed table has this config's numbers for {', '.join(stale)}. They are drawn "
            "from results/, after any experiment that is missing or out of date there.",
            file=sys.stderr,
        )
    # The verdicts rest on every experiment, which a few chosen figures should not wait for.
    exports = not only or are_exports_committed()
    macros = Path(REDRAWN, "macros.tex")
    if not exports and macros.exists() and not has_stamp(macros, exports_stamp()):
        print(
            f"warning: the verdicts and macros in {REDRAWN}/ are those of another config. "
            "Leave out figures.only to renew them.",
            file=sys.stderr,
        )
    return [*figure_files(names, REDRAWN), *gallery_and_exports(REDRAWN, exports)]


def gallery_and_exports(folder, exports=True):
    names = ["README.md", *(EXPORTS if exports and not CONFIG.standalone else [])]
    return [f"{folder}/{name}" for name in names]


def refuse(wildcards):
    """Say why this config does not write a file. Snakemake would call a committed one up to date."""
    asked, name = f"{wildcards.folder}/{wildcards.name}.{wildcards.suffix}", wildcards.name
    folder = VALIDATION_FOLDER if name in figures_of("validation") else FIGURE_FOLDER
    if name in FIGURES and wildcards.suffix not in SUFFIXES and f"{name}.{wildcards.suffix}" not in EXPORTS:
        why = f"its files end in {', '.join(SUFFIXES)}. figures.formats chooses the formats"
    elif name in FIGURES or asked.endswith(tuple(gallery_and_exports(""))):
        why = f"ask for {folder}/{name}.{wildcards.suffix}"
        if folder == REDRAWN:
            why += ", or for redraw. Only the default config may replace the committed figures"
    else:
        why = f"its figures are {', '.join(FIGURES)}"
    sys.exit(f"error: this config does not write {asked}: {why}.")
