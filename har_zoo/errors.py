"""The one exception that reports a user's mistake."""

import difflib
from collections.abc import Iterable
from importlib import import_module
from typing import Any


class HarZooError(ValueError):
    """Bad input or a missing resource. The message names the cause and the remedy."""


def unknown_name(kind: str, name: object, known: Iterable[str]) -> HarZooError:
    names = list(known)
    nearest = difflib.get_close_matches(str(name).lower(), names, n=1)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    return HarZooError(f"Unknown {kind} '{name}'.{hint} Choose from: {', '.join(names)}.")


def import_extra(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise HarZooError(
            f"This needs the '{extra}' extra ({error.name} is not installed). "
            f"In har_zoo's source folder, run: pip install '.[{extra}]'"
        ) from error
