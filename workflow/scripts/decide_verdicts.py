from foldwise.replication import verdicts
from foldwise.simulation import steps
from foldwise.simulation.tables import read_tables, write_table

steps.log_to(snakemake.log[0])
checks = read_tables(snakemake.input).sort_values("paper", kind="stable")
write_table(snakemake.output.checks, verdicts.judge(checks))
write_table(snakemake.output.verdicts, verdicts.decide(checks))
