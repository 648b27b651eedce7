"""What `pretrain` and the recipes need to know about a pre-training method."""

from typing import Any

import keras

from har_zoo.contract import CHANNELS
from har_zoo.models.encoders import window_shape
from har_zoo.training import Plan
from har_zoo.training.objective import Objective

ANOTHER_WEARER = ("small_rotation", "pace", "amplitude", "noise")


def varied_by(encoder: keras.Model, *names: str) -> dict[str, Any]:
    """These augmentations, if the encoder's channels can be an accelerometer's and a gyroscope's axes."""
    return {"augmentations": list(names)} if window_shape(encoder)[1] in (3, CHANNELS) else {}


class Pretraining(Objective):
    TITLE = ""  # in tables; the class's name by default
    NEEDS_LABELS = False  # if so, `pretrain` passes the number of classes as `classes`
    HIDES_FRAMES = False

    @classmethod
    def options_for(cls, encoder: keras.Model, plan: Plan) -> dict[str, Any]:
        """The paper's settings, scaled to the length of the run."""
        return {}

    @classmethod
    def departures_for(cls, encoder: keras.Model) -> dict[str, Any]:
        """The arguments that `pretrain` prefers to the paper's, which need hundreds of thousands of steps."""
        return {}

    def review(self, logs: dict[str, float]) -> dict[str, Any]:
        """What the card should say about a run that ended with these logs."""
        return {}
