"""The parts that need PyTorch, PySpark or Beam. Run them with `pytest -m peers`; each is skipped without its package."""

import copy
import os
import sys
from pathlib import Path

import gradbeam
import numpy as np
import pytest
from conftest import NAMES, NUMBERS, TEN_STEPS, expected, losses_of, shop

pytestmark = pytest.mark.peers


def case_of(name: str) -> object:
    pytest.importorskip("torch")
    from networks import make

    return make.cases()[name]


def assert_same_outputs(case: object, run: gradbeam.Run) -> None:
    case.module.eval()
    model = gradbeam.load(run)
    ours = model.predict({name: case.inputs[name] for name in model.inputs})
    for column, want in case.answers(*case.run()).items():
        np.testing.assert_allclose(ours[column].ravel(), want.detach().ravel(), atol=1e-4)


def settings_of(name: str, case: object) -> dict[str, object]:
    return {"label": list(case.labels)} | expected(name)["settings"] | {"outputs": case.outputs}


@pytest.mark.parametrize("name", NAMES)
def test_a_module_follows_pytorch_and_gets_its_weights(name: str, tmp_path: Path) -> None:
    case = case_of(name)
    run = gradbeam.train(case.table(), model=case.module, out=tmp_path, **settings_of(name, case), **TEN_STEPS)
    np.testing.assert_allclose(losses_of(run), expected(name)["losses"], atol=1e-4)
    assert_same_outputs(case, run)


@pytest.mark.skipif(not os.environ.get("GRADBEAM_ENGINES"), reason="set GRADBEAM_ENGINES=1 to start Flink")
@pytest.mark.parametrize("name", NAMES)
def test_a_file_trains_on_flink_and_loads_back(name: str, tmp_path: Path) -> None:
    case = case_of(name)
    from safetensors.torch import load_file

    folder = Path(__file__).parent / "networks"
    settings = expected(name)["settings"] | TEN_STEPS | {"batch_size": 4, "epochs": 4, "rounds": 2}
    before = case.loss(*case.run()).item()
    run = gradbeam.train(
        folder / f"{name}.parquet",
        model=folder / f"{name}.onnx",
        out=tmp_path,
        head="keep",
        runner="flink",
        workers=4,
        **settings,
    )
    case.module.load_state_dict(load_file(tmp_path / "weights.safetensors"))
    assert_same_outputs(case, run)
    case.module.train()  # in which a pass changes BatchNorm's statistics
    assert case.loss(*case.run()).item() < before


def test_a_module_on_a_plain_table_keeps_what_is_frozen(tmp_path: Path) -> None:
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    nn = torch.nn
    module = nn.Sequential(nn.Linear(6, 32), nn.BatchNorm1d(32), nn.ReLU(), nn.Dropout(0.2), nn.Linear(32, 2))
    module[0].bias.requires_grad = False
    before, rows = copy.deepcopy(module), shop(2000, 0)[[*NUMBERS, "churned"]]
    run = gradbeam.train(rows, "churned", module, tmp_path, epochs=5)
    assert run.validation["auc"] > 0.85 and b"Dropout" in (tmp_path / "model.onnx").read_bytes()
    assert module.training and module[0].bias.equal(before[0].bias) and not module[0].weight.equal(before[0].weight)
    x = rows[NUMBERS].to_numpy(copy=True)
    want = module.eval()(torch.from_numpy(x)).softmax(1)[:, 1].detach()
    np.testing.assert_allclose(gradbeam.load(run).predict(x)["probability"], want, atol=1e-5)


def test_a_module_keeps_what_onnx_cannot_say(tmp_path: Path) -> None:
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    nn = torch.nn

    class Pupil(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.words, self.teacher, self.head = nn.Embedding(5, 4, padding_idx=0), nn.Linear(4, 3), nn.Linear(4, 3)

        def forward(self, words: torch.Tensor, kind: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
            x = self.words(words).mean(1)
            with torch.no_grad():
                taught = self.teacher(x).softmax(1)
            logits = self.head(x * x.detach())
            smoothed = nn.CrossEntropyLoss(torch.tensor([1.0, 2, 3]), label_smoothing=0.1)(logits, kind)
            return logits, smoothed + nn.functional.cross_entropy(logits, taught)

    module, rows = Pupil(), {"words": torch.randint(5, (32, 6)), "kind": torch.tensor([0, 1, 2, -100] * 8)}
    twin = copy.deepcopy(module)
    optimizer = torch.optim.Adam(twin.parameters(), TEN_STEPS["learning_rate"])
    for _ in range(10):
        optimizer.zero_grad()
        twin(**rows)[1].backward()
        optimizer.step()
    gradbeam.train(rows, model=module, out=tmp_path, loss="output:total", **TEN_STEPS)
    torch.testing.assert_close(module.state_dict(), twin.state_dict(), atol=1e-4, rtol=0)


def test_spark_scores_a_frame(churn: gradbeam.Run, monkeypatch: pytest.MonkeyPatch) -> None:
    sql = pytest.importorskip("pyspark.sql")
    from gradbeam import spark

    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    rows = shop(500, 1)[NUMBERS].assign(id=range(500))
    with sql.SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false").getOrCreate() as session:
        got = spark.predict(session.createDataFrame(rows), churn, keep=["id"]).collect()
    want = gradbeam.load(churn).predict(rows, errors="null")
    assert got[0].__fields__ == ["id", "prediction", "probability", "error"]
    assert [tuple(row) for row in sorted(got)] == list(want.itertuples(name=None))


def test_beam_runs_the_handler(churn: gradbeam.Run) -> None:
    beam = pytest.importorskip("apache_beam")
    from apache_beam.ml.inference.base import RunInference
    from apache_beam.testing.util import assert_that, equal_to
    from gradbeam.beam import ModelHandler

    rows = shop(50, 1)[NUMBERS]
    want = gradbeam.load(churn).predict(rows).probability.tolist()
    with beam.Pipeline("FnApiRunner") as pipeline:
        for kind, elements in {"dicts": rows.to_dict("records"), "arrays": list(rows.to_numpy())}.items():
            results = pipeline | kind >> beam.Create(elements) | f"score {kind}" >> RunInference(ModelHandler(churn))
            got = results | f"pick {kind}" >> beam.Map(lambda result: float(result.inference["probability"]))
            assert_that(got, equal_to(want), label=f"check {kind}")
