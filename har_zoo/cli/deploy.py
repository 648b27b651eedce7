"""`export`."""

from pathlib import Path
from typing import Annotated

import typer

import har_zoo
from har_zoo.cli.common import start_keras
from har_zoo.hub.catalogue import locate
from har_zoo.hub.destinations import check_export_destination
from har_zoo.progress import native_logs_hidden


def export(
    model: Annotated[str, typer.Argument(help="A model's name or folder.")],
    output: Annotated[Path, typer.Option(help="The file to write; a folder for savedmodel.")],
    format: Annotated[str, typer.Option(help="savedmodel, litert or onnx.")] = "savedmodel",
    int8: Annotated[bool, typer.Option("--int8", help="Store LiteRT weights in 8 bits.")] = False,
) -> None:
    """Write a model for servers or phones, and check it against Keras."""
    locate(model)
    check_export_destination(output, is_folder=format.lower() == "savedmodel")
    start_keras(xla=False)
    with native_logs_hidden():
        done = har_zoo.export(model, output, format.lower(), int8=int8)
    print(f"Wrote {done.path} ({done.bytes / 1e6:.2f} MB). It differs from Keras by {done.error:.1e} of its output.")
    print(f"Its classes and input contract are in {done.about}")
