"""`demo`, `pretrain` and `adapt`."""

import time
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

import har_zoo
from har_zoo.cli.common import Seed, load_windows, save, start_keras, with_reader_options
from har_zoo.contract import LENGTH
from har_zoo.datasets import Windows
from har_zoo.errors import HarZooError
from har_zoo.files import cache_folder
from har_zoo.hub.destinations import check_destination

Output = Annotated[Path, typer.Option(help="The folder to save the model in.")]
DEMO_MODEL, DEMO_STEPS = "mae_hart_lodo_hhar", 200


def demo(dataset: Annotated[str, typer.Option(help="Real data, such as motionsense.")] = "simulated") -> None:
    """Fine-tune a pretrained encoder, frozen and unfrozen, and score it on new people."""
    train, validation, test = load_windows(dataset, labelled=True).split()
    start_keras()
    from har_zoo.finetuning import score
    from har_zoo.training import Plan

    encoder = har_zoo.load_pretrained(DEMO_MODEL)
    print(f"Model: {DEMO_MODEL}. {encoder.card.description}\nTraining on {train}\nTesting on  {test}")
    if train.name == "simulated":
        print("These wearers are simulated: the scores say nothing about real people.")
    else:
        print(encoder.card.exposure(train.name))
    for frozen in (True, False):
        started, plan = time.monotonic(), None if frozen else Plan(DEMO_STEPS, 64, decay=True)
        scores = score(har_zoo.finetune(encoder, train, validation, frozen=frozen, plan=plan), test)
        mode = "frozen" if frozen else "unfrozen"
        print(f"{mode:9} macro-F1 {scores.macro_f1:5.1f} on {test.name} wearers ({time.monotonic() - started:.0f} s)")
    print("Next, try a recording from your phone: har-zoo predict RECORDING")


@with_reader_options
def pretrain(
    output: Output,
    sources: Annotated[list[str] | None, typer.Argument(help="Datasets, or folders of recordings.")] = None,
    dataset: Annotated[list[str] | None, typer.Option(help="The same as a source; may be repeated.")] = None,
    method: Annotated[str, typer.Option(help="mae, simclr, data2vec or supervised.")] = "mae",
    encoder: Annotated[str, typer.Option(help="hart, ispl, or a saved model to go on from.")] = "hart",
    steps: int = 10_000,
    batch_size: int = 128,
    learning_rate: float = 3e-4,
    seed: Seed = 0,
    **reader: Any,
) -> None:
    """Pre-train an encoder. After an interruption, the same command resumes."""
    if not (names := [*(sources or ()), *(dataset or ())]):
        raise HarZooError("Name what to train on: datasets such as uci, or folders of recordings.")
    check_destination(output)
    start_keras()
    from har_zoo.pretraining import ENCODERS, METHODS
    from har_zoo.training import Plan

    plan = Plan(steps, batch_size, learning_rate, decay=True, round_steps=25, seed=seed)
    labelled = method.lower() in METHODS and METHODS[method.lower()].NEEDS_LABELS
    start, length = encoder, LENGTH
    if encoder not in ENCODERS:
        start = har_zoo.load_pretrained(encoder)
        length = start.input_shape[1]
    data = [load_windows(name, labelled=labelled, position="all", length=length, **reader) for name in names]
    data = [part.without_test_subjects() for part in data]
    save(har_zoo.pretrain(method.lower(), start, data, plan, checkpoints=cache_folder() / "checkpoints"), output)


@with_reader_options
def adapt(
    source: Annotated[list[str], typer.Option(help="Labelled: dataset[:position] or recordings; may be repeated.")],
    target: Annotated[str, typer.Option(help="Unlabelled: dataset[:position] or recordings.")],
    output: Output,
    seed: Seed = 0,
    **reader: Any,
) -> None:
    """Train a classifier for a new person, device or position, with no labels from it."""
    check_destination(output)
    labelled = Windows.concatenate([load_windows(name, labelled=True, **reader) for name in source])
    unlabelled = load_windows(target, labelled=False, **reader)
    start_keras()
    model = har_zoo.adapt(labelled, unlabelled, seed=seed, verbose=True)
    shares = np.bincount(model.predict(unlabelled.x, verbose=0).argmax(axis=1), minlength=len(model.classes))
    print("The target, as the model labels it:")
    print(*(f"  {name!s:26}{share:5.0%}" for name, share in zip(model.classes, shares / shares.sum())), sep="\n")
    save(model, output)
