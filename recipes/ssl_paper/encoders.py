"""Pre-trains each encoder once and puts it in the hub, from where every table reads it."""

from dataclasses import dataclass, replace
from pathlib import Path

import keras
from filelock import FileLock

import har_zoo
from grid import Job
from grid.cells import digest
from har_zoo.finetuning import score
from har_zoo.hub.card import CARD_FILE, Card
from har_zoo.hub.export import publish
from har_zoo.pretraining.catalogue import ENCODERS, encoder_for, hides_frames, method_titles
from har_zoo.training import Plan, seeded
from ssl_paper import corpus

PAPER_EPOCHS, PAPER_PATIENCE = 300, 15
UNTRAINED = {"untrained": "Untrained", "untrained_framed": "Untrained, framed"}


@dataclass(frozen=True)
class Start:
    """All that decides an encoder's weights."""

    method: str
    encoder: str
    sources: tuple[str, ...] = ()
    steps: int | None = None  # None is the paper's protocol, with early stopping
    batch_size: int = 128
    left_out: str = "hhar"

    def __post_init__(self) -> None:
        object.__setattr__(self, "sources", tuple(self.sources))

    @property
    def name(self) -> str:
        would_replace_shipped = self.steps is None and self.left_out == "hhar"
        return f"{self.method}_{self.encoder}_lodo_{self.left_out}" + "_paper" * would_replace_shipped

    @property
    def key(self) -> str:
        return digest(vars(self))


def is_full_length_ispl(method: str, encoder: str) -> bool:
    """It costs about four times what the other encoders do."""
    return encoder == "ispl" and twin_of(method, encoder) == "untrained"


def twin_of(method: str, encoder: str) -> str:
    """The untrained encoder of the same architecture."""
    is_framed = encoder == "ispl" and (method == "untrained_framed" or hides_frames(method))
    return "untrained_framed" if is_framed else "untrained"


def untrained(method: str, encoder: str) -> keras.Model:
    with seeded(0):
        return encoder_for("mae" if method == "untrained_framed" else method, encoder)


def encoder_from(start: Start, job: Job) -> keras.Model:
    """Trained by whichever cell asks first, unless the hub's card shows that it is this very run."""
    if start.method in UNTRAINED:
        return untrained(start.method, start.encoder)
    folder = job.hub / (start.name + "_trial" * (job.budget == "smoke"))
    job.work.mkdir(parents=True, exist_ok=True)
    with FileLock(job.work / f"{folder.name}.lock"):
        if not _holds(folder, start):
            model = _described(_pretrain(start, job), start, job)
            publish(model, start.name, final=job.budget != "smoke", hub=job.hub)
    return har_zoo.load_pretrained(folder)


def _holds(folder: Path, start: Start) -> bool:
    return (folder / CARD_FILE).exists() and Card.read(folder).training.get("run") == start.key


def _pretrain(start: Start, job: Job) -> keras.Model:
    validation, options = [], {}
    if start.steps is None:
        train, validation = corpus.paper_windows(start.sources)
        epoch = -(-sum(map(len, train)) // start.batch_size)
        plan = Plan(PAPER_EPOCHS * epoch, start.batch_size, round_steps=epoch, patience=PAPER_PATIENCE)
        options = {"as_published": True}
        if (start.method, start.encoder) == ("simclr", "ispl"):
            options["augmentations"] = ["separate_rotations"]
    else:
        train = corpus.training_windows(start.sources)
        plan = Plan(start.steps, start.batch_size, learning_rate=1e-3, decay=True, weight_decay=0.05)
    return har_zoo.pretrain(
        start.method, start.encoder, train, plan, validation=validation, checkpoints=job.work / "checkpoints", **options
    )


def _described(model: keras.Model, start: Start, job: Job) -> keras.Model:
    model.set_weights([weight.astype("float16") for weight in model.get_weights()])  # score what ships
    dataset = scored_on(start)
    train, validation, test = corpus.parts(dataset, "subject", scaled=start.steps is None)
    trained, twin = (
        round(score(har_zoo.finetune(each, train, validation), test).macro_f1, 1)
        for each in (model, untrained(start.method, start.encoder))
    )
    title, method = ENCODERS[start.encoder].title, method_titles()[start.method]
    filters = f"--method {start.method} --encoder {start.encoder}"
    if start.steps is None:
        filters += f" --dataset {start.left_out}"
    model.card = replace(
        model.card,
        description=f"{title} with {method} pre-training on {', '.join(start.sources)}.",
        training=model.card.training | {"run": start.key},
        scores={f"frozen macro-F1 on {dataset}'s test subjects": trained, "the same for an untrained twin": twin},
        command=f"python recipes/ssl_lodo.py --budget {job.budget} --table hub {filters} --output rebuilt",
    )
    return model


def scored_on(start: Start) -> str:
    """The dataset whose score goes on the card."""
    if start.steps is None:
        return start.left_out
    return "simulated" if "simulated" in start.sources else "uci"
