"""Networks that were written in PyTorch, against what networks/make.py noted of them."""

from pathlib import Path

import gradbeam
import numpy as np
import onnxruntime
import pyarrow.parquet as pq
import pytest
import safetensors.numpy
from conftest import NAMES, NETWORKS, TEN_STEPS, expected, losses_of


def train(name: str, out: Path, **settings: object) -> gradbeam.Run:
    settings = expected(name)["settings"] | settings
    return gradbeam.train(
        NETWORKS / f"{name}.parquet", model=NETWORKS / f"{name}.onnx", out=out, head="keep", **settings
    )


@pytest.mark.parametrize("name", NAMES)
def test_a_kept_network_follows_pytorch(name: str, tmp_path: Path) -> None:
    run, want = train(name, tmp_path, **TEN_STEPS), expected(name)
    np.testing.assert_allclose(losses_of(run), want["losses"], atol=1e-4)
    assert sorted(safetensors.numpy.load_file(tmp_path / "weights.safetensors")) == want["tensors"]

    model = gradbeam.load(run)
    rows = pq.read_table(NETWORKS / f"{name}.parquet", columns=model.inputs)
    first = model.predict(rows).to_pylist()[0]
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    types = {"tensor(float)": np.float32, "tensor(int64)": np.int64}
    feed = {x.name: np.array(rows[x.name].to_pylist(), types[x.type]) for x in session.get_inputs()}
    for column, values in want["answers"].items():
        np.testing.assert_allclose(np.ravel(first[column]), values, atol=1e-4)
        np.testing.assert_allclose(np.ravel(session.run([column], feed)[0][0]), values, atol=1e-4)


def test_a_loss_of_its_own_is_evaluated_but_needs_no_truth_to_predict(tmp_path: Path) -> None:
    run = train("own_loss", tmp_path, **TEN_STEPS | {"epochs": 9})
    assert gradbeam.load(run).inputs == ["x"]
    report = gradbeam.evaluate(NETWORKS / "own_loss.parquet", run)
    assert report["loss"] == pytest.approx(expected("own_loss")["losses"][9], abs=1e-4)


def test_an_id_out_of_range_costs_only_its_row(tmp_path: Path) -> None:
    model = gradbeam.load(train("two_heads", tmp_path, epochs=1))
    got = model.predict({"x": np.ones((3, 4)), "shop": np.array([1, 99, 1])}, errors="null")
    assert "index 99 is out of range" in got["error"][1]
    assert got["prediction_price"][0] == got["prediction_price"][2]


def test_four_workers_that_share_each_step_take_the_same_ones(tmp_path: Path) -> None:
    run = train("two_heads", tmp_path, **TEN_STEPS | {"batch_size": 8, "workers": 4, "sync": "allreduce"})
    np.testing.assert_allclose(losses_of(run), expected("two_heads")["losses"], atol=1e-4)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"loss": "squared"}, 'output "kind", of shape .3.: it has 3 numbers a row, and the loss squared needs 1'),
        ({"loss": "output:total"}, 'names the output "total", and the network has "kind", "price"'),
        ({"ignore": "x"}, 'no column fills the network\'s input "x"'),
        ({"label": "kind,price,shop"}, 'no output left for the label "shop"'),
    ],
)
def test_what_does_not_fit_is_named(settings: dict[str, str], message: str, tmp_path: Path) -> None:
    with pytest.raises(gradbeam.GradbeamError, match=message):
        train("two_heads", tmp_path, **settings)
