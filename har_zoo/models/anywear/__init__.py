"""anywear, with the layers that only it uses."""

from har_zoo.models.anywear.first import FirstAnywear
from har_zoo.models.anywear.model import Anywear

__all__ = ["Anywear", "FirstAnywear"]
