"""The one training loop: a fixed number of full batches, with progress, early stopping and checkpoints."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import keras
import numpy as np
from tqdm.auto import tqdm

from har_zoo.errors import HarZooError
from har_zoo.files import PathLike
from har_zoo.training import checkpoints as stored
from har_zoo.training.plan import Plan, Progress
from har_zoo.training.randomness import Draw

CHECKPOINT_EVERY_S = 20.0
ROWS_PER_DRAW = 16384  # how much is drawn into memory at once


def train(
    model: keras.Model,
    draw: Draw,
    plan: Plan,
    *,
    loss: Any = None,
    validate: Callable[[], float] | None = None,
    checkpoints: PathLike | None = None,
    data: Sequence[np.ndarray] = (),
    label: str | None = None,
) -> Progress:
    """Compile and train `model` on what `draw` gives.

    Args:
        loss: For a model that is not an Objective.
        validate: Returns a score, the lower the better. With it, the model ends on its best weights.
        checkpoints: A folder, with which the same call resumes where an earlier one stopped.
        data: Every array that `draw` and `validate` read. A checkpoint serves only while none has changed.
        label: Show a progress bar with this title.
    """
    if checkpoints and not data:
        raise ValueError("A checkpoint is known by its data, so `checkpoints` needs `data`.")
    model.compile(plan.optimizer(), loss)
    model.optimizer.build(model.trainable_weights)
    progress = Progress()
    best: list[np.ndarray] = []
    checkpoint = stored.path_for(checkpoints, model, plan, data) if checkpoints else None
    if checkpoint and checkpoint.exists():
        progress, best = stored.restore(checkpoint, model)
    saved = time.monotonic()
    with tqdm(
        desc=label, total=plan.steps, initial=progress.steps, unit="step", mininterval=1, disable=not label
    ) as bar:
        while not _finished(plan, progress):
            started, cores_started = time.monotonic(), time.process_time()
            _train_round(model, draw, plan, progress, bar)
            if validate:
                score = float(validate())
                progress.rounds_since_best += 1
                if progress.best is None or score <= progress.best:
                    progress.best, progress.rounds_since_best, best = score, 0, model.get_weights()
            progress.seconds += time.monotonic() - started
            progress.core_seconds += time.process_time() - cores_started
            if checkpoint and (time.monotonic() - saved > CHECKPOINT_EVERY_S or _finished(plan, progress)):
                stored.save(checkpoint, model, progress, best)
                saved = time.monotonic()
    if best:
        model.set_weights(best)
    return progress


def _finished(plan: Plan, progress: Progress) -> bool:
    return progress.steps >= plan.steps or progress.rounds_since_best >= (plan.patience or np.inf)


def _train_round(model: keras.Model, draw: Draw, plan: Plan, progress: Progress, bar: tqdm) -> None:
    # Not `fit`: its tf.data pipeline takes seconds to shut down in a process that has one core.
    end, logs = min(progress.steps + plan.round_steps, plan.steps), []
    while progress.steps < end:
        steps = min(end - progress.steps, max(1, ROWS_PER_DRAW // plan.batch_size))
        # Seeded by the step, so that a resumed run draws what an unbroken one would.
        drawn = draw(np.random.default_rng([plan.seed, progress.steps]), steps * plan.batch_size)
        for x, y in _batches(drawn, steps, plan.batch_size):
            logs.append(model.train_on_batch(x, y, return_dict=True))
            progress.steps += 1
            bar.update()
            if not np.isfinite(logs[-1]["loss"]):
                raise HarZooError(f"The loss is not finite after {progress.steps} steps. Lower the learning rate.")
    progress.logs = {name: float(np.mean([log[name] for log in logs])) for name in logs[0]}
    bar.set_postfix(progress.logs, refresh=False)


def _batches(drawn: tuple[Any, Any], count: int, size: int) -> Iterator[tuple[Any, Any]]:
    x, y = drawn
    for start in range(0, count * size, size):
        rows = slice(start, start + size)
        batch = {name: values[rows] for name, values in x.items()} if isinstance(x, dict) else x[rows]
        yield batch, None if y is None else y[rows]
