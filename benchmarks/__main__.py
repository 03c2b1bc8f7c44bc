"""python -m benchmarks [mlb] [sst] [ui] [history]   (the first three by default)"""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks import history, mlb, sst, ui
from cove.environment import NO_TELEMETRY

SUITES = {
    "mlb": mlb.run_benchmarks,
    "sst": sst.run_benchmarks,
    "ui": ui.run_benchmarks,
    "history": history.run_benchmarks,
}

for name in [name for name in os.environ if name.startswith(("COVE_", "AWS_", "DAGSTER_", "EARTHDATA_"))]:
    del os.environ[name]
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ.update(NO_TELEMETRY, COVE_ENV_FILE=os.devnull, AWS_EC2_METADATA_DISABLED="true")
os.environ.update(COVE_MLB_API="http://127.0.0.1:9/api", COVE_SST_SOURCE="/no/such/directory")

print("| Work | Cove | Compared with | Ratio | Target |\n|---|---|---|---|---|")
for suite in sys.argv[1:] or ["mlb", "sst", "ui"]:
    with tempfile.TemporaryDirectory() as work_directory:
        for row in SUITES[suite](Path(work_directory)):
            print(row, flush=True)
