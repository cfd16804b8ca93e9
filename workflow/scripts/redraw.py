from pathlib import Path

from joblib import Parallel, delayed

from foldwise.simulation import steps

steps.log_to(snakemake.log[0])
style, calls = snakemake.params.style, []
for table, code in zip(snakemake.input, snakemake.params.code, strict=True):
    stem = f"results/redrawn/{Path(table).stem}"
    images = [f"{stem}.{suffix}" for suffix in style["formats"]]
    calls.append(delayed(steps.draw)(code["module"], table, style, images, f"{stem}.txt"))
Parallel(snakemake.threads, batch_size=1)(calls)
