"""Domain adaptation: Keras models that train on labelled sources and an unlabelled target."""

import sys

from har_zoo.adaptation.calda import CALDA
from har_zoo.adaptation.codats import CoDATS
from har_zoo.adaptation.crosshar import CrossHAR
from har_zoo.adaptation.dan import DAN
from har_zoo.adaptation.deep_coral import DeepCORAL
from har_zoo.adaptation.mmd import MMD
from har_zoo.adaptation.self_training import NotAdaptedWarning as NotAdaptedWarning
from har_zoo.adaptation.source_only import SourceOnly
from har_zoo.adaptation.strangan import STranGAN
from har_zoo.adaptation.vacda import VaCDA

# The methods. Tests and recipes go through this list.
__all__ = ["CALDA", "DAN", "MMD", "CoDATS", "CrossHAR", "DeepCORAL", "STranGAN", "SourceOnly", "VaCDA"]

# Pickles from release 0.1 look for the methods in these two modules.
for _module in ("adversarial", "discrepancy"):
    sys.modules[f"{__name__}.{_module}"] = sys.modules[__name__]
