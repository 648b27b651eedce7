"""The architectures. Each lower-case builder returns an untrained Keras model."""

from har_zoo.models.classifier import Classifier
from har_zoo.models.hart import HART
from har_zoo.models.ispl import ISPL
from har_zoo.models.tnnar import TNNAR

hart, ispl, tnnar = HART, ISPL, TNNAR  # type: ignore[assignment]

__all__ = ["HART", "ISPL", "TNNAR", "Classifier", "hart", "ispl", "tnnar"]
