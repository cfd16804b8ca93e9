from foldwise.files import write_atomically
from foldwise.simulation import steps
from foldwise.simulation.study import FINDINGS

steps.log_to(snakemake.log[0])
module = snakemake.params.code["module"]
findings = steps.compute(FINDINGS, module, module, snakemake.input)
write_atomically(snakemake.output[0], findings.to_json())
