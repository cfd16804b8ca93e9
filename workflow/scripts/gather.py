import pandas as pd

from foldwise.simulation import steps
from foldwise.simulation.tables import write_table

steps.log_to(snakemake.log[0])
write_table(snakemake.output[0], pd.concat(map(pd.read_parquet, snakemake.input)))
