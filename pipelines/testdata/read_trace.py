"""Prints, as JSON, what TensorBoard's own reader and pandas find in a trace folder."""

import json
import sys
from pathlib import Path

import pandas as pd
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator


def main(folder: Path) -> None:
    events = EventAccumulator(str(folder / "tensorboard")).Reload()
    spans, machine, progress = (
        pd.read_json(folder / f"{name}.jsonl", lines=True) for name in ("spans", "machine", "progress")
    )
    found = {
        "scalars": {tag: [[e.step, e.value] for e in events.Scalars(tag)] for tag in events.Tags()["scalars"]},
        "rows_by_worker": spans[spans.stage == "train"].groupby("worker").rows.sum().tolist(),
        "losses": progress.loss.tolist(),
        "cpu_seconds": machine.cpu_seconds.sum(),
    }
    json.dump(found, sys.stdout)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
