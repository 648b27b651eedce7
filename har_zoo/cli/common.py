"""What the subcommands share."""

import functools
import inspect
import os
import shlex
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

import har_zoo
from har_zoo import datasets
from har_zoo.contract import LENGTH
from har_zoo.datasets import Windows
from har_zoo.files import printable
from har_zoo.progress import native_logs_hidden

Seed = Annotated[int, typer.Option(min=0, max=2**31 - 1)]
Position = Annotated[str | None, typer.Option(help="Where the dataset's device was worn, or 'all'.")]

READER_OPTIONS: dict[str, tuple[Any, str]] = {
    "rate": (float, "Samples a second; any time column is then ignored."),
    "time_unit": (str, "s, ms, us, ns or days."),
    "acc_unit": (str, "m/s2, g, mg, or the number of raw counts in one g."),
    "gyro_unit": (str, "rad/s, deg/s, or the number of raw counts in one deg/s."),
    "app": (str, "The app that wrote the file, such as sensor_logger, phyphox or plain."),
    "signs": (str, "android, or ios to negate the acceleration."),
    "gravity": (bool, "Take the acceleration to include gravity, whatever it looks like."),
    "max_gap": (float, "Seconds; longer holes split the recording. Default 0.5."),
    "columns": (str, "Names for the columns, such as time,acc_x,acc_y,acc_z."),
    "device": (str, "The device to read, where a recording holds several."),
    "timezone": (str, "Where it was recorded, such as Europe/London."),
    "date_order": (str, "dmy or mdy, for dates such as 04/03/2024."),
}


def with_reader_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reader's options. Those that the user sets arrive in its `**reader`."""
    *own, _ = inspect.signature(command).parameters.values()
    added = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[kind | None, typer.Option(f"--{name.replace('_', '-')}", help=text)],
        )
        for name, (kind, text) in READER_OPTIONS.items()
    ]

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        command(**{k: v for k, v in arguments.items() if v is not None or k not in READER_OPTIONS})

    run.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *added)}
    return run


def start_keras(xla: bool = True) -> None:
    """Load Keras, and get its backend's start-up notices out of the way."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    with native_logs_hidden():
        from har_zoo import backend

        backend.warm_up(xla)


def is_dataset(source: str) -> bool:
    """A dataset's name wins over a folder of the same name; `./name` means the folder."""
    return source.split(":")[0].lower() in datasets.NAMES or not (Path(source).exists() or Path(source).name != source)


def load_windows(
    source: str,
    *,
    labelled: bool,
    position: str | None = None,
    length: int = LENGTH,
    pattern: str | None = None,
    **reader: Any,
) -> Windows:
    """From `dataset`, `dataset:position`, or a path to recordings."""
    if is_dataset(source):
        name, _, named_position = source.partition(":")
        return datasets.load(name, named_position or position, length=length)
    from har_zoo.recordings import read_labelled, read_unlabelled

    if labelled:
        return read_labelled(source, pattern=pattern, length=length, **reader)
    return read_unlabelled(source, length=length, **reader)


def save(model: Any, output: Path) -> None:
    """Save a trained model, with the command that made it on its card."""
    model.card = replace(model.card, command=printable(shlex.join(["har-zoo", *sys.argv[1:]])))
    print(f"Saved the model in {har_zoo.save_pretrained(model, output)}")
