"""Targets of each kind, on generated rows whose answer is known."""

from pathlib import Path

import gradbeam
import numpy as np
import onnxruntime
import pandas as pd
import pytest
from conftest import NUMBERS, shop

PAST, NEW = shop(4000, 0), shop(6000, 1)


def fit(out: Path, *labels: str, **settings: object) -> gradbeam.Run:
    return gradbeam.train(PAST[[*NUMBERS, *labels]], labels, out=out, **settings)


def exported(run: gradbeam.Run, rows: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    session = onnxruntime.InferenceSession(Path(run, "model.onnx"))
    results = session.run(None, {x.name: rows[x.name] for x in session.get_inputs()})
    return {y.name: result for y, result in zip(session.get_outputs(), results, strict=True)}


@pytest.mark.parametrize("model", ["boost", "mlp"])
def test_a_90_percent_interval_covers_that_share(model: str, tmp_path: Path) -> None:
    run = fit(tmp_path, "price", model=model, quantiles=[0.05, 0.95], validation=0.2)
    got = gradbeam.load(run).predict(NEW)
    covered = NEW.price.between(got["quantile_0.05"], got["quantile_0.95"]).mean()
    assert 0.87 <= covered <= 0.93
    assert gradbeam.evaluate(NEW, run)["coverage"] == pytest.approx(covered, abs=1e-3)
    width = got["quantile_0.95"] - got["quantile_0.05"]
    assert width[NEW.x > 0].mean() > 1.2 * width[NEW.x <= 0].mean()


def test_several_targets_and_tags_score_as_well_as_a_model_for_each(tmp_path: Path) -> None:
    together = gradbeam.evaluate(NEW, fit(tmp_path / "all", "price", "churned", "tags"))
    price, churned, tags = together["targets"]
    assert price["rmse"] < 1.02 * gradbeam.evaluate(NEW, fit(tmp_path / "price", "price"))["rmse"]
    assert churned["loss"] < 1.02 * gradbeam.evaluate(NEW, fit(tmp_path / "churned", "churned"))["loss"]

    def alone(tag: str) -> float:
        past, new = (rows[NUMBERS].assign(has=[tag in row for row in rows.tags]) for rows in (PAST, NEW))
        return gradbeam.evaluate(new, gradbeam.train(past, "has", out=tmp_path / tag))["loss"]

    assert tags["loss"] < 1.02 * np.mean([alone(tag) for tag in "abc"])


@pytest.mark.parametrize("size", [{"trees": 20}, {"epochs": 2}])
def test_onnx_runtime_gives_each_targets_answers(size: dict[str, int], tmp_path: Path) -> None:
    labels = ("price", "churned", "visits", "tags")
    run = fit(tmp_path, *labels, loss={"price": "quantile", "visits": "poisson"}, quantiles=[0.1, 0.9], **size)
    ours = gradbeam.load(run, probabilities=True).predict(NEW[:200])
    theirs = exported(run, {name: NEW[name][:200].to_numpy() for name in NUMBERS})
    for name, columns in {
        "prediction_price": "quantile_price_0.5",
        "quantiles_price": ["quantile_price_0.1", "quantile_price_0.5", "quantile_price_0.9"],
        "prediction_visits": "prediction_visits",
        "probability_churned": "probability_churned",
        "probabilities_tags": [f"probability_tags_{tag}" for tag in "abc"],
    }.items():
        np.testing.assert_allclose(theirs[name], ours[columns], rtol=1e-4, atol=1e-4)
    assert [sorted(row) for row in ours.prediction_tags] == [
        [tag for tag, p in zip("abc", row, strict=True) if p >= 0.5] for row in theirs["probabilities_tags"]
    ]
    assert ours.prediction_visits.min() > 0 and ours.prediction_visits.corr(np.exp(NEW.y[:200] / 2)) > 0.8


def test_a_row_needs_only_one_of_its_labels(tmp_path: Path) -> None:
    past = PAST[[*NUMBERS, "price", "churned"]].copy()
    past.loc[::2, "price"], past.loc[1::2, "churned"] = np.nan, None
    run = gradbeam.train(past, "price,churned", "mlp", tmp_path, epochs=10)
    report = gradbeam.evaluate(past, run)
    assert report["rows"] == 4000 and [target["rows"] for target in report["targets"]] == [2000, 2000]
    assert run.validation["price.r2"] > 0.7 and run.validation["churned.auc"] > 0.85


def test_an_autoencoder_finds_rows_that_break_the_pattern(tmp_path: Path) -> None:
    random = np.random.default_rng(0)
    x = (random.normal(size=(2500, 2)) @ random.normal(size=(2, 10)) + random.normal(0, 0.05, (2500, 10))).astype("f")
    x[-50:] = random.permuted(x, axis=0)[-50:]  # each number is usual, but not beside the others
    rows = pd.DataFrame(x, columns=[f"c{i}" for i in range(10)])
    run = gradbeam.train(rows[:2000], model="autoencoder", out=tmp_path, epochs=20)
    report = gradbeam.evaluate(rows[2000:].assign(odd=np.arange(500) >= 450), run, label="odd")
    assert report["auc"] > 0.98 and report["median_score"] < 0.05
    ours, theirs = gradbeam.load(run).predict(x), exported(run, {name: rows[name].to_numpy() for name in rows})
    assert ours["embedding"].shape == (2500, 3)
    for name in ("embedding", "score"):
        np.testing.assert_allclose(theirs[name], ours[name], rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("model", ["gru", "lstm", "textcnn"])
def test_lists_of_lists_are_sequences(model: str, tmp_path: Path) -> None:
    random = np.random.default_rng(0)
    series = [random.normal(size=(random.integers(3, 9), 2)).astype("f") for _ in range(1500)]
    rows = pd.DataFrame({"series": series, "peak": [steps[:, 0].max() - steps[:, 1].max() for steps in series]})
    run = gradbeam.train(rows, "peak", model, tmp_path, epochs=8)
    assert run.validation["r2"] > 0.85
    padded = np.stack([np.pad(steps, ((0, 8 - len(steps)), (0, 0)), constant_values=np.nan) for steps in series[:50]])
    ours = gradbeam.load(run).predict(rows[:50]).prediction
    np.testing.assert_allclose(exported(run, {"series": padded})["prediction"], ours, atol=1e-4)
    np.testing.assert_array_equal(gradbeam.load(run).predict(padded)["prediction"], ours)
