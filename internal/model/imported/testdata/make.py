"""Writes rows.csv, small models from XGBoost, LightGBM and scikit-learn, and their own answers as answers.json.

Run it in this folder, with those libraries, pandas, skl2onnx and onnxruntime.
"""

import json
import os
from pathlib import Path
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import lightgbm as lgb
import numpy as np
import onnxruntime
import pandas as pd
import xgboost as xgb
from onnx import TensorProto, helper, numpy_helper
from skl2onnx import to_onnx
from sklearn import ensemble, linear_model, preprocessing, tree
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

SCORED = 40
random = np.random.default_rng(0)
answers: dict[str, dict[str, Any]] = {}


def table(rows: int) -> pd.DataFrame:
    frame = pd.DataFrame({
        "colour": pd.Categorical(random.choice(["red", "green", "blue", "grey", "pink", "teal"], rows)),
        "unit price": random.normal(size=rows).round(1),
        "size": pd.Categorical(random.choice([10, 20, 30], rows)),
        "calls": random.poisson(1.5, rows).astype(float),
        "age": random.normal(40, 10, rows).round(2),
    })  # fmt: skip
    for name in ["colour", "unit price"]:
        frame.loc[random.random(rows) < 0.15, name] = np.nan
    return frame


def record(name: str, values: np.ndarray, **more: object) -> None:
    answers[name] = {"values": [float(f"{v:.8g}") for v in values.ravel()]} | more


def effects(contributions: np.ndarray, probabilities: np.ndarray | None = None) -> list[float]:
    """Leaves out the bias, and of several classes all but the likeliest."""
    if probabilities is not None:
        contributions = contributions.reshape(SCORED, 3, -1)[np.arange(SCORED), probabilities.argmax(1)]
    return [round(float(v), 6) for v in contributions[:, :-1].ravel()]


def boosters(x: pd.DataFrame, labels: dict[str, np.ndarray], scored: pd.DataFrame) -> None:
    for name, label, settings in [
        ("binary.json", "two", {"objective": "binary:logistic"}),
        ("classes.ubj", "three", {"objective": "multi:softprob", "num_class": 3}),
        ("poisson.ubj", "count", {"objective": "count:poisson", "booster": "dart", "rate_drop": 0.5}),
    ]:
        training = xgb.DMatrix(x, labels[label], enable_categorical=True)
        rows = xgb.DMatrix(scored, enable_categorical=True)
        model = xgb.train({"max_depth": 3, "nthread": 1} | settings, training, 3)
        model.save_model(name)
        values = model.predict(rows)
        contributions = model.predict(rows, pred_contribs=True)
        record(name, values, effects=effects(contributions, values if label == "three" else None))
    for name, label, settings in [
        ("binary.txt", "two", {"objective": "binary", "sigmoid": 0.7}),
        ("classes.txt", "three", {"objective": "multiclass", "num_class": 3, "zero_as_missing": True}),
        ("forest.txt", "count", {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.6}),
    ]:
        usual = {"num_leaves": 8, "verbose": -1, "min_data_per_group": 10, "num_threads": 1}
        model = lgb.train(usual | settings, lgb.Dataset(x, labels[label]), 3)
        model.save_model(name)
        values = model.predict(scored)
        record(name, values)
        if label == "three":
            answers[name]["effects"] = effects(model.predict(scored, pred_contrib=True), values)
    inputs = ["age", "unit price"]
    model = xgb.XGBRegressor(n_estimators=3, max_depth=3, n_jobs=1).fit(x[inputs].to_numpy(), labels["count"])
    model.save_model("unnamed.json")
    record("unnamed.json", model.predict(scored[inputs].to_numpy()), inputs=inputs)


def pipelines(x: pd.DataFrame, labels: dict[str, np.ndarray], scored: pd.DataFrame) -> None:
    def plain(frame: pd.DataFrame) -> pd.DataFrame:
        frame = frame.astype({"colour": object, "size": np.int64}).fillna({"colour": ""})
        numbers = dict.fromkeys(["unit price", "calls", "age"], np.float32)
        return frame.astype(numbers | {"colour": object}).rename(columns={"unit price": "unit_price"})

    for name, label, last in [
        ("forest.onnx", "word", ensemble.RandomForestClassifier(3, max_depth=3, random_state=0)),
        ("classes.onnx", "three", ensemble.ExtraTreesClassifier(3, max_depth=3, random_state=0)),
        ("boosted.onnx", "two", ensemble.GradientBoostingClassifier(n_estimators=3)),
        ("regressor.onnx", "count", ensemble.GradientBoostingRegressor(n_estimators=3)),
        ("logistic.onnx", "three", linear_model.LogisticRegression()),
        ("linear.onnx", "count", linear_model.Ridge()),
    ]:
        fill = SimpleImputer(missing_values="", strategy="constant", fill_value="none")
        steps = [
            ("numbers", make_pipeline(SimpleImputer(), preprocessing.StandardScaler()), ["unit_price", "age"]),
            ("words", make_pipeline(fill, preprocessing.OneHotEncoder(handle_unknown="ignore")), ["colour"]),
            ("sizes", preprocessing.OrdinalEncoder(), ["size"]),
        ]
        rows = plain(x).drop(columns="calls")
        model = make_pipeline(ColumnTransformer(steps, sparse_threshold=0), last).fit(rows, labels[label])
        Path(name).write_bytes(to_onnx(model, rows[:1]).SerializeToString())
        record(name, (model.predict if label == "count" else model.predict_proba)(plain(scored).drop(columns="calls")))


def rooted(scored: pd.DataFrame) -> None:
    """No converter writes TreeEnsemble yet."""

    def tensor(values: list[float], kind: type = np.float32) -> TensorProto:
        return numpy_helper.from_array(np.array(values, kind))

    node = helper.make_node(
        "TreeEnsemble", ["x"], ["y"], domain="ai.onnx.ml", n_targets=1, tree_roots=[0],
        nodes_featureids=[0, 1, 0], nodes_modes=tensor([3, 6, 1], np.uint8), nodes_splits=tensor([0.2, 0, -0.5]),
        nodes_truenodeids=[1, 0, 2], nodes_trueleafs=[0, 1, 1], nodes_falsenodeids=[2, 1, 3], nodes_falseleafs=[0, 1, 1],
        nodes_missing_value_tracks_true=[1, 0, 0], membership_values=tensor([0, 2, np.nan]),
        leaf_targetids=[0] * 4, leaf_weights=tensor([1, 2, 3, 4]),
    )  # fmt: skip
    x, y = (helper.make_tensor_value_info(n, TensorProto.FLOAT, [None, width]) for n, width in [("x", 2), ("y", 1)])
    graph = helper.make_graph([node], "rooted", [x], [y])
    model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("ai.onnx.ml", 5)])
    Path("rooted.onnx").write_bytes(model.SerializeToString())
    inputs = ["unit price", "calls"]
    (values,) = onnxruntime.InferenceSession("rooted.onnx").run(None, {"x": scored[inputs].to_numpy(np.float32)})
    record("rooted.onnx", values, inputs=inputs)


def strict() -> None:
    """Writes a tree behind an encoder that refuses new categories. One that it knows is the word None."""
    rows = pd.DataFrame({"veneer": ["None", "brick", "stone"]}, dtype=object)
    model = make_pipeline(preprocessing.OneHotEncoder(sparse_output=False), tree.DecisionTreeRegressor(random_state=0))
    Path("strict.onnx").write_bytes(to_onnx(model.fit(rows, [1, 2, 3]), rows[:1]).SerializeToString())


def main() -> None:
    x, scored = table(600), table(SCORED)
    scored.loc[::7, "age"] = np.nan  # which training never saw
    scored["unit price"] += random.choice([0, 0.05], SCORED)  # halfway between two values of training
    scored["unit price"] = scored["unit price"].round(2)
    z = x["colour"].isin(["red", "blue"]) * 2 + x["unit price"].fillna(2) + (x["size"] == 20) - (x["calls"] == 0)
    z = (z + x["age"] / 10 - 5 + random.normal(size=len(x)) / 2).to_numpy()
    labels = {"two": (z > 0) * 1, "three": np.digitize(z, [-1, 1]), "count": np.exp(z / 3)}
    labels["word"] = np.where(z > 0, "yes", "no")
    boosters(x, labels, scored)
    pipelines(x, labels, scored)
    rooted(scored)
    strict()
    scored[scored.columns[::-1]].to_csv("rows.csv", index=False)
    Path("answers.json").write_text(json.dumps(answers) + "\n")


if __name__ == "__main__":
    main()
