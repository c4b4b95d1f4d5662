import json
import os
from pathlib import Path
from typing import Any

import gradbeam
import numpy as np
import pandas as pd
import pytest

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

NETWORKS = Path(__file__).parent / "networks"
NAMES = ["two_heads", "autoencoder", "unet", "transformer", "own_loss", "twins"]
NUMBERS = list("uvwxyz")

# With these, an epoch on a network's rows is one step of torch.optim.Adam.
TEN_STEPS: dict[str, Any] = {
    "epochs": 10,
    "batch_size": 32,
    "optimizer": "adam",
    "learning_rate": 0.01,
    "schedule": "constant",
    "warmup": 0,
    "validation": "none",
}


def shop(rows: int, seed: int) -> pd.DataFrame:
    """Numbers, and labels of each kind that follow from them. The noise in price has a deviation of 4, or 12."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, len(NUMBERS))).astype(np.float32)
    has = x[:, :3] * x[:, 1:4] + x[:, 2:5] + 0.3 * random.logistic(size=(rows, 3)) > 0.7
    return pd.DataFrame(x, columns=NUMBERS).assign(
        price=100 + 20 * x[:, 0] + 10 * x[:, 1] * x[:, 2] + random.normal(size=rows) * (4 + 8 * (x[:, 3] > 0)),
        churned=np.where(x[:, 1] + 0.4 * random.logistic(size=rows) > 0.5, "yes", "no"),
        visits=random.poisson(np.exp(1 + 0.5 * x[:, 4])),
        tags=[[tag for tag, on in zip("abc", row, strict=True) if on] for row in has],
    )


def losses_of(run: gradbeam.Run) -> list[float]:
    lines = Path(run, "metrics.jsonl").read_text().splitlines()
    return [json.loads(line)["loss"] for line in lines]


def expected(name: str) -> dict[str, Any]:
    return json.loads((NETWORKS / f"{name}.json").read_text())


@pytest.fixture(scope="session")
def churn(tmp_path_factory: pytest.TempPathFactory) -> gradbeam.Run:
    return gradbeam.train(
        shop(1000, 0)[[*NUMBERS, "churned"]], "churned", out=tmp_path_factory.mktemp("churn"), trees=30
    )
