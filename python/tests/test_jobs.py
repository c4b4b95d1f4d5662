import re
import signal
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import gradbeam
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import NUMBERS, shop
from gradbeam import _command

ROOT = Path(__file__).parents[2]


def test_the_readme_runs_as_typed(tmp_path: Path) -> None:
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "coverage" in done.stdout and "quantile_0.95" in done.stdout


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.table])
def test_each_kind_of_table_comes_back_as_it_went(churn: gradbeam.Run, convert: Callable[..., object]) -> None:
    rows = convert(shop(50, 1)[NUMBERS])
    scored, here = gradbeam.predict(rows, churn, keep=["u"]), gradbeam.load(churn).predict(rows)
    assert type(scored) is type(here) is type(rows)
    assert pa.table(scored).column_names == ["u", "prediction", "probability"]
    assert pa.table(scored).drop_columns("u").to_pydict() == pa.table(here).to_pydict()


def test_evaluate_gives_the_report_and_predict_the_counts(churn: gradbeam.Run, tmp_path: Path) -> None:
    shop(500, 1).drop(columns="tags").to_csv(tmp_path / "new.csv", index=False)
    report = gradbeam.evaluate(tmp_path / "new.csv", churn)
    assert report["rows"] == 500 and report["auc"] > 0.85 and churn.validation["auc"] > 0.8
    assert gradbeam.predict(tmp_path / "new.csv", churn, tmp_path / "scores.csv")["rows"] == 500
    assert len(pd.read_csv(tmp_path / "scores.csv")) == 500


def test_progress_is_printed_and_the_same_table_finds_its_run(tmp_path: Path, capsys: pytest.CaptureFixture) -> None:
    rows = shop(200, 0)[[*NUMBERS, "price"]]
    run = gradbeam.train(rows, "price", "linear", tmp_path, epochs=2)
    assert "epoch 2/2" in capsys.readouterr().out
    model = Path(run, "model.onnx").read_bytes()
    assert Path(gradbeam.train(rows, "price", "linear", tmp_path, epochs=2), "model.onnx").read_bytes() == model
    with pytest.raises(gradbeam.GradbeamError, match="other data"):
        gradbeam.train(rows[:100], "price", "linear", tmp_path, epochs=2)


def test_settings_become_flags_and_keys() -> None:
    settings = {
        "label": ["a", "b"],
        "dry_run": True,
        "batch_size": 64,
        "loss": {"a": "huber"},
        "train": {"augment": {"flip": True}},
        "layers": [{"type": "dense", "units": 3}],
        "floor": {"a.rmse": 2},
        "missing": [],
        "seed": None,
    }
    assert list(_command.arguments("train", settings)) == [
        "--label=a,b",
        "--dry-run=true",
        "--set=train.batch_size=64",
        "--set=train.loss.a=huber",
        "--set=train.augment.flip=true",
        '--set=model.layers=[{"type": "dense", "units": 3}]',
        "--floor=a.rmse=2",
        "--set=data.missing=[]",
    ]


def test_settings_may_be_arrays_and_tables(tmp_path: Path) -> None:
    past, held_out = (shop(300, seed)[[*NUMBERS, "price"]] for seed in (0, 1))
    settings = {"ignore": past.columns[4:6], "quantiles": np.array([0.1, 0.9]), "validation": held_out, "trees": 5}
    run = gradbeam.train(pl.from_pandas(past).lazy(), "price", out=tmp_path, **settings)
    assert gradbeam.load(run).inputs == NUMBERS[:4]
    assert run.validation["rmse"] == pytest.approx(gradbeam.evaluate(held_out, run)["rmse"])
    with pytest.raises(gradbeam.UsageError, match="several columns named 'u'"):
        gradbeam.train(past[["u", "u", "price"]], "price")


def test_errors_are_exceptions(tmp_path: Path) -> None:
    rows = shop(20, 0)[[*NUMBERS, "price"]]
    with pytest.raises(gradbeam.GradbeamError, match='did you mean "price"'):
        gradbeam.train(rows, "prize", out=tmp_path)
    with pytest.raises(gradbeam.UsageError, match="no setting 'epoks'"):
        gradbeam.train(rows, "price", out=tmp_path, epoks=3)
    with pytest.raises(TypeError, match="not int"):
        gradbeam.train(7, "price", out=tmp_path)


def test_ctrl_c_ends_the_command(tmp_path: Path) -> None:
    shop(2000, 0)[[*NUMBERS, "price"]].to_csv(tmp_path / "rows.csv", index=False)
    code = """
import gradbeam, os, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    gradbeam.train("rows.csv", "price", out="run", epochs=100_000)
except KeyboardInterrupt:
    try:
        os.wait()
    except ChildProcessError:
        print("interrupted, with no child left")
"""
    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, stdout=subprocess.PIPE, text=True) as python:
        next(line for line in python.stdout if line.startswith("Training"))
        python.send_signal(signal.SIGINT)
        assert "interrupted, with no child left" in python.communicate(timeout=60)[0]
    assert not (tmp_path / "run/model.onnx").exists()
