"""The lists of pre-training methods and of their encoders. `pretrain`, the command and the recipes all read these."""

from collections.abc import Callable
from typing import NamedTuple

import keras

from har_zoo.errors import unknown_name
from har_zoo.models import HART, ISPL
from har_zoo.pretraining.base import Pretraining
from har_zoo.pretraining.data2vec import Data2Vec
from har_zoo.pretraining.mae import MAE
from har_zoo.pretraining.simclr import SimCLR
from har_zoo.pretraining.supervised import Supervised


class PaperEncoder(NamedTuple):
    title: str
    build: Callable[[bool], keras.Model]  # given whether the method hides frames


METHODS: dict[str, type[Pretraining]] = {"supervised": Supervised, "simclr": SimCLR, "mae": MAE, "data2vec": Data2Vec}
ENCODERS = {
    "hart": PaperEncoder("HART", lambda hides_frames: HART(dropout=0.1 if hides_frames else 0.3)),
    "ispl": PaperEncoder("iSPL", lambda hides_frames: ISPL(framed=hides_frames)),
}


def method_titles() -> dict[str, str]:
    return {name: vars(method).get("TITLE") or method.__name__ for name, method in METHODS.items()}


def encoder_titles() -> dict[str, str]:
    return {name: encoder.title for name, encoder in ENCODERS.items()}


def hides_frames(method: str) -> bool:
    return method in METHODS and METHODS[method].HIDES_FRAMES


def encoder_for(method: str, name: str) -> keras.Model:
    """The untrained encoder that the paper pairs with `method`."""
    if name not in ENCODERS:
        raise unknown_name("encoder", name, ENCODERS)
    return ENCODERS[name].build(hides_frames(method))
