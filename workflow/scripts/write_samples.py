from foldwise.simulation import steps
from foldwise.simulation.config import checked
from foldwise.simulation.datasets.synthetic import KINDS

steps.log_to(snakemake.log[0])
params, output = snakemake.params, snakemake.output
distributions = {}
for name, entry in params.datasets.items():
    kind = KINDS[entry["kind"]]
    distributions[name] = kind(**checked(kind, entry["params"]))
steps.write_samples(distributions, params.rows, params.seed, output.samples, output.overview)
