import ctypes
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gradbeam
import numpy as np
import onnx
import onnx.parser
import pyarrow as pa
import pytest
from conftest import NUMBERS, shop
from gradbeam import _library

WEIGHTS = np.random.default_rng(0).normal(size=(256, 2)).astype(np.float32)


@pytest.fixture(scope="module")
def product(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Another program's model, which multiplies by WEIGHTS."""
    model = onnx.parser.parse_model(
        '<ir_version: 10, opset_import: ["": 20]> g (float[N, 256] x) => (float[N, 2] y) { y = MatMul(x, w) }'
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(WEIGHTS, "w"))
    path = tmp_path_factory.mktemp("product") / "product.onnx"
    onnx.save(model, path)
    return path


@pytest.mark.parametrize("layout", [np.asarray, np.asfortranarray, lambda x: x.astype(">f8")])
def test_an_array_gets_the_answers_of_predict(churn: gradbeam.Run, layout: object) -> None:
    rows = shop(3000, 1)[NUMBERS]
    rows.iloc[7, 1] = np.nan
    model = gradbeam.load(churn, probabilities=True)
    model._rows = 700  # several calls
    got, want = model.predict(layout(rows.to_numpy())), gradbeam.predict(rows, churn, probabilities=True)
    assert model.inputs == NUMBERS and list(got) == ["prediction", "probability", "probability_no", "probability_yes"]
    for name, values in got.items():
        assert values.tolist() == want[name].tolist()


def test_a_matrix_is_read_in_place_and_left_alone(product: Path) -> None:
    x = np.random.default_rng(1).normal(size=(5000, 256)).astype(np.float32)
    before, references = x.copy(), sys.getrefcount(x)
    model = gradbeam.load(product)
    np.testing.assert_allclose(model.predict(x)["y"], x @ WEIGHTS, atol=1e-4)
    np.testing.assert_allclose(model.predict({"x": x[100:]})["y"], x[100:] @ WEIGHTS, atol=1e-4)
    assert np.array_equal(x, before) and sys.getrefcount(x) == references
    assert model.predict(x[:0])["y"].size == 0


def test_a_row_with_no_answer_raises_or_gets_nulls(product: Path) -> None:
    x = np.ones((3000, 256), np.float32)
    x[2500, 3] = np.nan
    model = gradbeam.load(product)
    with pytest.raises(gradbeam.UsageError, match="row 2500: .*missing"):
        model.predict(x)
    model._rows = 1000
    got = model.predict(x, errors="null")
    assert [row for row, why in enumerate(got["error"]) if why] == [2500] and got["y"][2500] is None
    np.testing.assert_allclose([got["y"][0], got["y"][2501]], [WEIGHTS.sum(0)] * 2, atol=1e-4)


def test_a_wrong_dtype_or_shape_raises(churn: gradbeam.Run, product: Path) -> None:
    for path, width in ((churn, 6), (product, 256)):
        model = gradbeam.load(path)
        for dtype in (str, complex):
            with pytest.raises(TypeError, match="wrong dtype"):
                model.predict(np.ones((4, width)).astype(dtype))
        for shape in ((4, width + 1), (width,), (4, 2, width // 2), (), (4, 0)):
            with pytest.raises(ValueError, match="wrong shape"):
                model.predict(np.ones(shape, np.float32))
        assert len(next(iter(model.predict(np.ones((4, width), np.int32)).values()))) == 4
    with pytest.raises(ValueError, match='no column "z"'):
        gradbeam.load(churn).predict(shop(3, 0)[NUMBERS[:-1]])
    with pytest.raises(gradbeam.UsageError, match="no such file"):
        gradbeam.load(Path(churn, "absent"))


def test_a_panic_raises_and_the_model_goes_on(product: Path) -> None:
    model = gradbeam.load(product)
    with pytest.raises(gradbeam.GradbeamError, match="misuse of an invalid Handle"):
        _library.predict(1 << 40, pa.record_batch({"x": [1]}), None)
    # These offsets lead past the values, which one of the scoring threads finds.
    offsets = np.array([0, 256, 256], np.int32)
    lists = pa.ListArray.from_arrays(pa.array(offsets), pa.array(np.ones(256, np.float32)))
    rows = pa.record_batch({"x": lists})
    ctypes.c_int32.from_address(lists.buffers()[1].address + 4).value = 1 << 20
    with pytest.raises(gradbeam.GradbeamError, match="out of range"):
        model.predict(rows)
    assert model.predict(np.ones((2, 256), np.float32))["y"].shape == (2, 2)


def test_threads_share_a_model_and_a_pickle_reopens_it(churn: gradbeam.Run) -> None:
    model, x = pickle.loads(pickle.dumps(gradbeam.load(churn, threshold=0.9))), shop(2000, 2)[NUMBERS].to_numpy()
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(model.predict, np.split(x, 20)))
    whole = model.predict(x)
    assert np.array_equal(np.concatenate([part["probability"] for part in parts]), whole["probability"])
    assert np.array_equal(whole["prediction"] == "yes", whole["probability"] >= np.float32(0.9))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fork_raises_and_does_not_hang(churn: gradbeam.Run) -> None:
    model = gradbeam.load(churn)
    if (child := os.fork()) == 0:
        try:
            model.predict(np.ones((1, 6)))
        except gradbeam.GradbeamError:
            os._exit(0)
        os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


def test_a_gigabyte_adds_little_memory(product: Path) -> None:
    code = """
import resource, sys, gradbeam, numpy as np
peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
model, x = gradbeam.load(sys.argv[1]), np.ones((1 << 20, 256), np.float32)
before = peak()
y = model.predict(x)["y"]
print(peak() - before - y.nbytes)
"""
    assert int(subprocess.check_output([sys.executable, "-c", code, product])) < 100e6
