"""The one training loop: a fixed number of full batches, with progress, early stopping and checkpoints."""

import hashlib
import json
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import keras
import numpy as np
import safetensors.numpy
from tqdm.auto import tqdm

from har_zoo.errors import HarZooError
from har_zoo.files import PathLike, replacing
from har_zoo.layers.compilation import plain_graph

CHECKPOINT_FORMAT = 1
CHECKPOINT_EVERY_S = 20.0
ROWS_PER_DRAW = 16384  # how much is drawn into memory at once

# Given a generator and a count, returns that many examples as the `(x, y)` of `fit`.
Draw = Callable[[np.random.Generator, int], tuple[Any, Any]]


@dataclass(frozen=True)
class Plan:
    """How long and how fast to train. Validation and checkpoints come after each round of `round_steps`."""

    steps: int
    batch_size: int = 128
    learning_rate: float = 3e-4
    decay: bool = False  # warm up, then follow a cosine to zero
    weight_decay: float = 0.0
    round_steps: int = 100
    patience: int | None = None  # rounds with no better validation before stopping
    seed: int = 0

    def __post_init__(self) -> None:
        if min(self.steps, self.batch_size, self.round_steps) < 1 or not self.learning_rate > 0 or self.seed < 0:
            raise HarZooError(f"Steps, batch size and learning rate must be above zero, and the seed not below: {self}")

    def optimizer(self) -> keras.optimizers.Optimizer:
        rate, warmup = self.learning_rate, self.steps // 20
        if self.decay:
            rate = keras.optimizers.schedules.CosineDecay(
                rate / 20 if warmup else rate, self.steps - warmup, warmup_target=rate, warmup_steps=warmup
            )
        return keras.optimizers.Adam(rate, weight_decay=self.weight_decay or None)


@dataclass
class Progress:
    steps: int = 0
    seconds: float = 0.0
    logs: dict[str, float] = field(default_factory=dict)
    best: float | None = None
    rounds_since_best: int = 0


def draw_rows(rng: np.random.Generator, size: int, count: int) -> np.ndarray:
    """`count` row numbers, repeating none until all have been used."""
    return np.concatenate([rng.permutation(size) for _ in range(-(-count // size))])[:count]


def draw_evenly(rng: np.random.Generator, groups: Sequence[np.ndarray], count: int) -> np.ndarray:
    """`count` members of `groups`, which take turns whatever their sizes."""
    turns = -(-count // len(groups))
    return np.stack([group[draw_rows(rng, len(group), turns)] for group in groups], axis=1).ravel()[:count]


def train(
    model: keras.Model,
    draw: Draw,
    plan: Plan,
    *,
    loss: Any = None,
    validate: Callable[[], float] | None = None,
    checkpoints: PathLike | None = None,
    label: str | None = None,
) -> Progress:
    """Compile and train `model`. With `validate` (lower is better), it ends on its best weights.

    With a `checkpoints` folder, the same call resumes where an earlier one stopped. `label` shows a progress bar.
    """
    model.compile(plan.optimizer(), loss)
    model.optimizer.build(model.trainable_weights)
    progress = Progress()
    best: list[np.ndarray] = []
    checkpoint = Path(checkpoints, f"{_fingerprint(model, draw, plan)}.safetensors") if checkpoints else None
    if checkpoint and checkpoint.exists():
        progress, best = _restore(checkpoint, model)
    saved = time.monotonic()
    with tqdm(
        desc=label, total=plan.steps, initial=progress.steps, unit="step", mininterval=1, disable=not label
    ) as bar:
        while not _finished(plan, progress):
            started = time.monotonic()
            _train_round(model, draw, plan, progress, bar)
            if validate:
                score, progress.rounds_since_best = float(validate()), progress.rounds_since_best + 1
                if progress.best is None or score <= progress.best:
                    progress.best, progress.rounds_since_best, best = score, 0, model.get_weights()
            progress.seconds += time.monotonic() - started
            if checkpoint and (time.monotonic() - saved > CHECKPOINT_EVERY_S or _finished(plan, progress)):
                _save(checkpoint, model, progress, best)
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
        for batch in zip(*(np.split(array, steps) for array in keras.tree.flatten(drawn) if array is not None)):
            x, y = keras.tree.pack_sequence_as(drawn, [*batch, None] if drawn[1] is None else batch)
            with plain_graph():
                logs.append(model.train_on_batch(x, y, return_dict=True))
            progress.steps += 1
            bar.update()
            if not np.isfinite(logs[-1]["loss"]):
                raise HarZooError(f"The loss is not finite after {progress.steps} steps. Lower the learning rate.")
    progress.logs = {name: float(np.mean([log[name] for log in logs])) for name in logs[0]}
    bar.set_postfix(progress.logs, refresh=False)


def _fingerprint(model: keras.Model, draw: Draw, plan: Plan) -> str:
    """Changes with the plan, the model's settings and first weights, and the data."""
    settings = json.dumps([type(model).__name__, asdict(plan), _without_names(model.get_config())], default=str)
    digest = hashlib.sha256(settings.encode())
    for array in [*model.get_weights(), *keras.tree.flatten(draw(np.random.default_rng(0), 4096))]:
        digest.update(np.ascontiguousarray(0 if array is None else array).tobytes())
    return digest.hexdigest()[:16]


def _without_names(config: Any) -> Any:
    # Keras numbers its layers in the order that a process happens to make them.
    if isinstance(config, dict):
        incidental = ("name", "shared_object_id", "keras_history", "input_layers", "output_layers")
        return {key: _without_names(value) for key, value in config.items() if key not in incidental}
    return [_without_names(value) for value in config] if isinstance(config, list | tuple) else config


def _state(model: keras.Model) -> list[keras.Variable]:
    return [*model.variables, *model.optimizer.variables]


def _save(path: Path, model: keras.Model, progress: Progress, best: list[np.ndarray]) -> None:
    arrays = {f"state.{i}": np.asarray(variable.numpy()) for i, variable in enumerate(_state(model))}
    arrays |= {f"best.{i}": np.asarray(weight) for i, weight in enumerate(best)}
    metadata = {"format": str(CHECKPOINT_FORMAT), "progress": json.dumps(asdict(progress))}
    with replacing(path) as draft:
        draft.write_bytes(safetensors.numpy.save(arrays, metadata))


def _restore(path: Path, model: keras.Model) -> tuple[Progress, list[np.ndarray]]:
    try:
        with safetensors.safe_open(path, "numpy") as stored:
            if int(stored.metadata()["format"]) > CHECKPOINT_FORMAT:
                raise ValueError("a newer har_zoo wrote it")
            for index, variable in enumerate(_state(model)):
                variable.assign(stored.get_tensor(f"state.{index}"))
            progress = Progress(**json.loads(stored.metadata()["progress"]))
            count = 0 if progress.best is None else len(model.weights)
            return progress, [stored.get_tensor(f"best.{index}") for index in range(count)]
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise HarZooError(f"The checkpoint {path} cannot be read ({error}). Delete it to start again.") from error
