"""Writes an archive of small Keras models, converted by tf2onnx, with ONNX Runtime's outputs.

    python make_keras.py keras.tar.gz

Weights are random. Needs tensorflow, tf2onnx and onnxruntime.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cases
import keras
import numpy as np
import onnx
from keras import layers


def mlp() -> list[keras.Layer]:
    hidden = [layers.Dense(8, "relu"), layers.BatchNormalization(), layers.Dropout(0.2), layers.Dense(6, "elu")]
    return [keras.Input((4,)), *hidden, layers.LayerNormalization(), layers.Dense(3, "softmax")]


def cnn() -> list[keras.Layer]:
    stem = [layers.Rescaling(0.5), layers.Conv2D(6, 3, padding="same", activation="relu"), layers.MaxPooling2D()]
    return [
        keras.Input((12, 10, 3)),
        *stem,
        layers.Conv2D(4, 3),
        layers.AveragePooling2D(2),
        layers.Flatten(),
        layers.Dense(5),
    ]


def mobile() -> keras.Model:
    image = keras.Input((12, 12, 3))
    x = layers.ReLU(6)(
        layers.BatchNormalization()(layers.Conv2D(8, 3, 2)(layers.ZeroPadding2D(((0, 1), (0, 1)))(image)))
    )
    y = layers.Activation("swish")(layers.BatchNormalization()(layers.DepthwiseConv2D(3, padding="same")(x)))
    gate = layers.Conv2D(8, 1, activation="hard_sigmoid")(layers.GlobalAveragePooling2D(keepdims=True)(y))
    x = layers.GlobalAveragePooling2D()(x + layers.SeparableConv2D(8, 3, padding="same")(y * gate))
    return keras.Model(image, layers.Dense(5, "softmax")(x))


def attention() -> keras.Model:
    ids = keras.Input((6,), dtype="int32")
    x = layers.Embedding(40, 8)(ids)
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 4)(x, x))
    return keras.Model(ids, layers.Dense(2)(layers.GlobalAveragePooling1D()(x)))


def text(*body: keras.Layer, mask: bool = False) -> keras.Model:
    return keras.Sequential(
        [keras.Input((6,), dtype="int32"), layers.Embedding(40, 8, mask_zero=mask), *body, layers.Dense(1, "sigmoid")]
    )


def models() -> Iterator[tuple[str, keras.Model]]:
    yield "mlp", keras.Sequential(mlp())
    yield "cnn", keras.Sequential(cnn())
    yield "mobile", mobile()
    yield "attention", attention()
    yield "textcnn", text(layers.Conv1D(6, 3, activation="relu"), layers.GlobalMaxPooling1D())
    yield "lstm", text(layers.Bidirectional(layers.LSTM(4, return_sequences=True)), layers.LSTM(3))
    yield "gru", text(layers.GRU(4))
    yield "masked_lstm", text(layers.LSTM(4), mask=True)


def sample(model: keras.Model, batch: int, random: np.random.Generator) -> np.ndarray:
    shape = (batch, *model.inputs[0].shape[1:])
    if model.inputs[0].dtype == "float32":
        return random.normal(size=shape).astype(np.float32)
    ids = random.integers(1, 40, shape, np.int32)
    ids[0, -2:] = 0
    return ids


def main(archive: Path) -> None:
    keras.utils.set_random_seed(1)
    random = np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as folder:
        for name, model in models():
            model.set_weights([w + random.uniform(-0.3, 0.3, w.shape) for w in model.get_weights()])
            model(sample(model, 2, random))
            path = Path(folder) / f"keras_{name}" / "model.onnx"
            path.parent.mkdir()
            model.export(str(path), format="onnx", verbose=False)
            cases.record(
                path, [{onnx.load(path).graph.input[0].name: sample(model, batch, random)} for batch in (1, 3)]
            )
        cases.pack(folder, archive)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
