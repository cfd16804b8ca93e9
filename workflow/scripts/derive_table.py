from foldwise.simulation import steps
from foldwise.simulation.study import TABLES
from foldwise.simulation.tables import write_table

steps.log_to(snakemake.log[0])
module, name = snakemake.params.code["module"], snakemake.wildcards.table
write_table(snakemake.output[0], steps.compute(TABLES, module, name, snakemake.input))
