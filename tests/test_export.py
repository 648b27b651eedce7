import json
import sys
from pathlib import Path

import numpy as np
import pytest

import har_zoo
from har_zoo import HarZooError, models
from har_zoo.hub import formats

ARCHITECTURES = {
    "hart": models.hart, "ispl": models.ispl, "tnnar": models.tnnar, "vacda": models.vacda,
    "anywear": lambda: har_zoo.load_pretrained("anywear"),
}  # fmt: skip


@pytest.mark.parametrize("format", ["litert", "onnx"])  # LiteRT goes through a SavedModel, and so covers it
@pytest.mark.parametrize("name", ARCHITECTURES)
def test_every_architecture_exports_and_matches(name, format):
    done = har_zoo.export(har_zoo.classifier(ARCHITECTURES[name](), ["a", "b", "c"], hidden=0), "out", format)
    assert done.error < 1e-3 and json.loads(done.about.read_text())["classes"] == ["a", "b", "c"]
    assert b"Flex" not in done.path.read_bytes()[-200_000:] or format != "litert"


def test_the_int8_classifier_is_small_and_agrees(wearers):
    from ai_edge_litert.interpreter import Interpreter

    done, x = har_zoo.export("anywear_activity", "a.tflite", "litert", int8=True), wearers.x[::20]
    serve = Interpreter(model_path=str(done.path)).get_signature_runner()
    chances = np.concatenate([next(iter(serve(windows=window[None]).values())) for window in x])
    expected = har_zoo.load_pretrained("anywear_activity").predict(x, verbose=0)
    assert done.bytes < 1.5e6 and np.mean(chances.argmax(axis=1) == expected.argmax(axis=1)) > 0.95
    assert json.loads(done.about.read_text())["input"]["rate_hz"] == 50


def test_the_int8_encoder_is_small_and_needs_no_recent_runtime():
    from ai_edge_litert.schema_py_generated import ModelT

    done = har_zoo.export("anywear", "a.tflite", "litert", int8=True)
    notes = ModelT.InitFromPackedBuf(done.path.read_bytes(), 0)
    (oldest,) = (notes.buffers[entry.buffer].data for entry in notes.metadata if entry.name == b"min_runtime_version")
    assert done.bytes < 1.5e6 and tuple(map(int, bytes(oldest).rstrip(b"\0").split(b"."))) <= (2, 14, 0)


def test_an_export_that_differs_is_not_written(tiny_encoder, monkeypatch):
    def wrong(model, path, about, int8):
        path.write_text("wrong")
        return lambda x: [1.1 * np.asarray(model(x))]

    monkeypatch.setitem(formats.FORMATS, "onnx", wrong)
    with pytest.raises(HarZooError, match="differs from Keras"):
        har_zoo.export(tiny_encoder, "m.onnx", "onnx")
    assert not list(Path().iterdir())


def test_only_an_earlier_export_is_replaced(tiny_encoder):
    assert har_zoo.export(tiny_encoder, "served").error == har_zoo.export(tiny_encoder, "served").error
    Path("data.csv").write_text("mine")
    for path, format in (("data.csv", "litert"), (".", "savedmodel")):
        with pytest.raises(HarZooError, match="not an earlier export"):
            har_zoo.export(tiny_encoder, path, format)


def test_a_missing_extra_is_named(tiny_encoder, monkeypatch):
    monkeypatch.setitem(sys.modules, "tf2onnx", None)
    with pytest.raises(HarZooError, match="'onnx' extra"):
        har_zoo.export(tiny_encoder, "m.onnx", "onnx")


def test_a_users_own_head_exports_with_its_classes_and_licences():
    import keras

    own = keras.Sequential([keras.Input((128, 6)), har_zoo.load_pretrained("anywear"), keras.layers.Dense(2)])
    about = json.loads(har_zoo.export(own, "own.onnx", "onnx", classes=["a", "b"]).about.read_text())
    assert (about["output"], about["classes"]) == ("probabilities", ["a", "b"]) and "dsads" in about["licences"]
