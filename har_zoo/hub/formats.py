"""The export formats. Each writes a model to a path and returns a function that runs what it wrote."""

import io
import json
import tempfile
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

from har_zoo.backend import Tensor, plain_graph
from har_zoo.errors import import_extra
from har_zoo.models.classifier import with_novelty
from har_zoo.models.encoders import window_shape

Runner = Callable[[np.ndarray], list[np.ndarray]]  # to what `outputs_of` gives
ONNX_OUTPUTS = ("output", "novelty")


def outputs_of(model: keras.Model, windows: Tensor) -> list[Tensor]:
    """The model's output and, if it has one, its novelty score."""
    if (both := with_novelty(model)) is None:
        return [model(windows, training=False)]
    joined = both(windows, training=False)
    return [joined[:, :-1], joined[:, -1]]


def _signature(model: keras.Model) -> list[tf.TensorSpec]:
    return [tf.TensorSpec((None, *window_shape(model)), tf.float32, name="windows")]


def _write_endpoints(model: keras.Model, path: Path, endpoints: dict[str, Callable]) -> None:
    archive = keras.export.ExportArchive()
    archive.track(model)
    with plain_graph(), redirect_stdout(io.StringIO()):
        for name, function in endpoints.items():
            archive.add_endpoint(name, function, _signature(model))
        archive.write_out(str(path))


def write_saved_model(model: keras.Model, path: Path, about: dict[str, Any], int8: bool) -> Runner:
    endpoints = {"serve": lambda windows: model(windows, training=False)}
    if with_novelty(model) is not None:
        endpoints["serve_with_novelty"] = lambda windows: outputs_of(model, windows)
    _write_endpoints(model, path, endpoints)

    def run(x: np.ndarray) -> list[np.ndarray]:
        loaded = tf.saved_model.load(str(path))  # an endpoint does not keep its variables alive
        return [output.numpy() for output in keras.tree.flatten(getattr(loaded, list(endpoints)[-1])(x))]

    return run


def write_litert(model: keras.Model, path: Path, about: dict[str, Any], int8: bool) -> Runner:
    with tempfile.TemporaryDirectory() as folder:
        _write_endpoints(model, Path(folder), {"serve": lambda windows: outputs_of(model, windows)})
        converter = tf.lite.TFLiteConverter.from_saved_model(folder, signature_keys=["serving_default"])
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS]
        converter.optimizations = [tf.lite.Optimize.DEFAULT] if int8 else []
        # A scale for each output takes version 12 of FULLY_CONNECTED, which runtimes before 2.17 lack.
        converter._experimental_disable_per_channel_quantization_for_dense_layers = True
        path.write_bytes(converter.convert())

    def run(x: np.ndarray) -> list[np.ndarray]:
        serve = Interpreter(model_content=path.read_bytes()).get_signature_runner()
        answers = [serve(windows=window[None]) for window in x]
        return [np.concatenate([answer[name] for answer in answers]) for name in sorted(answers[0])]

    return run


def write_onnx(model: keras.Model, path: Path, about: dict[str, Any], int8: bool) -> Runner:
    tf2onnx, runtime = import_extra("tf2onnx", "onnx"), import_extra("onnxruntime", "onnx")
    with plain_graph():
        forward = tf.function(lambda windows: dict(zip(ONNX_OUTPUTS, outputs_of(model, windows))), autograph=False)
        proto, _ = tf2onnx.convert.from_function(forward, _signature(model), opset=17)
    proto.graph.output.sort(key=lambda output: ONNX_OUTPUTS.index(output.name))
    proto.metadata_props.add(key="har_zoo", value=json.dumps(about))
    path.write_bytes(proto.SerializeToString())
    return lambda x: runtime.InferenceSession(path.read_bytes()).run(None, {"windows": x})


FORMATS = {"savedmodel": write_saved_model, "litert": write_litert, "onnx": write_onnx}
