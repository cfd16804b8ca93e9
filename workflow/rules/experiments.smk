"""The experiments. The first stage's two rules are the template of every other's.

`use rule` does not pass on `localrule`, so each rule that is no experiment says it again.
"""


rule loo_vs_empirical:
    """Compare leave-one-out error and training error with the risk, as the sample grows."""
    input:
        files_of(derived_from(experiments_of("loo_vs_empirical"))),


rule loo_vs_empirical_case:
    """Fit the learning curves of some data sets and learners."""
    input:
        prerequisites,
    output:
        "results/parts/{experiment}/{job}.parquet",
    wildcard_constraints:
        experiment=one_of(experiments_of("loo_vs_empirical")),
    log:
        "logs/{experiment}/{job}.log",
    resources:
        mem_mb=2000,
        runtime=60,
        python=sys.executable,  # As a parameter, its path would count.
    params:
        job=lambda wildcards: job_of(wildcards).model_dump_json(),
        data=lambda wildcards: checksums(job_of(wildcards).data_files()),
        code=job_code,
    # Snakemake would judge a script by its time, which copying the folder changes.
    shell:
        "{resources.python:q} -P -m foldwise.simulation.jobs {params.job:q} {output:q} > {log:q} 2>&1"


rule loo_vs_empirical_table:
    """Gather the learning curves."""
    input:
        parts_of,
    output:
        "results/{table}.csv",
    wildcard_constraints:
        table=one_of(experiments_of("loo_vs_empirical")),
    localrule: True
    params:
        order=lambda wildcards: list(JOBS[wildcards.table]),
        code=fingerprint("foldwise.simulation.tables"),
    run:
        write_table(output[0], pd.concat(map(pd.read_parquet, input)))


rule estimate_stability:
    """Estimate how far deleting rows changes each learner's loss."""
    input:
        files_of(derived_from(experiments_of("estimate_stability"))),


use rule loo_vs_empirical_case as estimate_stability_case with:
    """Delete rows from fresh samples, and refit."""
    wildcard_constraints:
        experiment=one_of(experiments_of("estimate_stability")),


use rule loo_vs_empirical_table as estimate_stability_table with:
    """Gather the estimates of stability."""
    wildcard_constraints:
        table=one_of(experiments_of("estimate_stability")),
    localrule: True


rule sweep_k:
    """Measure the error of k-fold cross-validation against the number of folds."""
    input:
        files_of(derived_from(experiments_of("sweep_k"))),


use rule loo_vs_empirical_case as sweep_k_case with:
    """Cross-validate fresh samples at every k."""
    wildcard_constraints:
        experiment=one_of(experiments_of("sweep_k")),


use rule loo_vs_empirical_table as sweep_k_table with:
    """Gather a sweep over k."""
    wildcard_constraints:
        table=one_of(experiments_of("sweep_k")),
    localrule: True


rule summarise:
    """Derive a table from the experiments' tables."""
    input:
        unpack(lambda wildcards: inputs_of(study.TABLES[wildcards.table])),
    output:
        "results/{table}.csv",
    wildcard_constraints:
        table=one_of(name for name in study.TABLES if name in PAPER_TABLES and name not in CHECKS),
    localrule: True
    params:
        code=lambda wildcards: fingerprint(study.TABLES[wildcards.table].module),
    run:
        write_table(output[0], study.TABLES[wildcards.table].from_files(input))
