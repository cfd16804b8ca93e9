import json
import sys
from pathlib import Path

from foldwise.simulation.datasets import real

source, destination = json.loads(sys.argv[1]), sys.argv[2]
if source["source"] == "snapshot":
    real.copy(Path(__file__).parents[2] / "data/titanic.csv", source["sha256"], destination)
else:
    real.download(source["url"], source["sha256"], destination, source["timeout"])
