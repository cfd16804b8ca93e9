import sys

from foldwise.simulation import jobs, steps
from foldwise.simulation.config import DatasetEntry

steps.log_to(snakemake.log[0])
params, output = snakemake.params, snakemake.output
sys.path += [".", *params.folders]
distributions = {
    name: jobs.build_distribution(DatasetEntry(**entry), jobs.TITANIC)
    for name, entry in params.datasets.items()
}
steps.write_samples(distributions, params.rows, params.seed, output.samples, output.overview)
