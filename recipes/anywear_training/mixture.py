"""What anywear_activity is shown: for each class, real windows, and real windows changed in stated ways."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial

import numpy as np

from anywear_training import changes, effects
from anywear_training.corpus import Activity, Corpus, motion_spread
from har_zoo.datasets import group_of, location_of, shared_name

CLASSES = ["still", "walking", "running", "upstairs", "downstairs", "cycling", "jumping", "vehicle", "other"]
LABELS = [*CLASSES, "stairs"]  # WISDM does not say which way
TRUNK, LEG, ARM = ("chest", "waist"), ("thigh",), ("wrist", "upper_arm")
STAIRS = ("upstairs", "downstairs")
# A scooter's deck shakes as a bicycle's frame does, and bicycles are far commoner, so it teaches `cycling`.
ROAD, MOTOR = ("scooter", "cycling"), ("driving", "bus")
# Gym machines and ball games hold real steps, which is no reason to doubt a walk.
STEPPING = ("stepper", "cross_trainer", "ball_game")


@dataclass(frozen=True)
class Stream:
    """One part of every batch."""

    label: str
    share: float
    of: Collection[str] = ()  # the groups or shared names that it is made from; by default, its label
    at: Collection[str] = ()  # locations; by default, all
    pace: tuple[float, float] = (0.78, 1.2)
    vigour: tuple[float, float] = (0.65, 1.5)
    effect: Callable[[np.ndarray, np.random.Generator], np.ndarray] | None = None
    shaken_by: Collection[str] = ()
    shaking: tuple[float, float] = (0.4, 1.3)
    least_motion: float = 0.0  # m/s². Windows with less show nothing of their activity.
    backwards: bool = False


STREAMS = [
    Stream("still", 11, vigour=(0.6, 1.2)),
    Stream("still", 4, of=["standing", "sitting"], vigour=(0.7, 2.5), effect=partial(effects.held, widest=0.3)),
    Stream("walking", 12),
    Stream("walking", 3, at=TRUNK),
    Stream("walking", 10, at=ARM, pace=(0.6, 1.15), vigour=(0.3, 1.3), effect=effects.gesturing),
    Stream("walking", 1.5, at=TRUNK, pace=(0.7, 1.15), vigour=(0.3, 1), effect=effects.held),
    Stream("walking", 8, at=TRUNK + LEG, pace=(0.6, 1.45), vigour=(0.35, 1), effect=effects.shuffled),
    Stream("walking", 3, of=STAIRS, at=TRUNK + LEG, pace=(0.6, 1.45), vigour=(0.35, 0.8), effect=effects.shuffled),
    Stream("running", 5, least_motion=3),
    Stream("running", 1.5, at=TRUNK, pace=(0.75, 1.1), vigour=(0.5, 1.2), least_motion=3),
    Stream("running", 2, at=TRUNK, vigour=(0.6, 1.2), effect=effects.held, least_motion=3),
    *(Stream(way, 3, least_motion=1) for way in STAIRS),
    *(Stream(way, 2.5, at=LEG, pace=(0.78, 1.35), least_motion=1) for way in STAIRS),
    Stream("upstairs", 8, at=TRUNK, pace=(0.8, 1.4), vigour=(0.8, 1.7), least_motion=1),
    Stream("downstairs", 3, at=TRUNK, least_motion=1),
    *(Stream(way, 0.7, at=TRUNK, effect=effects.held, least_motion=1) for way in STAIRS),
    Stream("stairs", 1, at=LEG, least_motion=1),
    Stream(
        "cycling",
        6,
        of=["exercise_bike"],
        at=LEG,
        pace=(0.6, 1.45),
        vigour=(0.3, 1.4),
        effect=partial(effects.leaning, spread=0.4),
        shaken_by=ROAD,
        shaking=(0.05, 1.1),
    ),
    Stream("cycling", 1.5, of=["exercise_bike"], at=TRUNK + ARM, vigour=(0.7, 2), shaken_by=ROAD, shaking=(0.8, 1.6)),
    Stream("cycling", 3, of=ROAD, vigour=(0.7, 2), effect=partial(effects.leaning, spread=0.2), least_motion=1.5),
    Stream("jumping", 2.5, pace=(0.6, 1.15), least_motion=5),
    Stream("jumping", 2, at=TRUNK, pace=(0.6, 1.15), effect=effects.held, least_motion=5),
    Stream("vehicle", 3, of=MOTOR, vigour=(0.6, 1.3), least_motion=0.3),
    Stream("vehicle", 2, of=["sitting", "standing"], at=TRUNK + LEG, shaken_by=MOTOR),
    Stream("other", 8, least_motion=0.7),
    # Exercises that the corpus lacks: those that it has, slower, stronger, backwards and in other planes.
    Stream("other", 5, pace=(0.5, 1.45), vigour=(0.7, 2.5), effect=partial(effects.leaning, spread=1), least_motion=1),
    Stream("other", 2, pace=(0.5, 1.45), vigour=(0.7, 2.5), least_motion=1, backwards=True),
    Stream("other", 4, at=ARM, vigour=(0.8, 2), shaken_by=ROAD, shaking=(0.15, 0.7), least_motion=1.7),  # a tremor
    Stream(
        "other",
        4,
        of=["walking", "jumping"],
        pace=(0.18, 0.35),
        vigour=(0.4, 1.3),
        shaken_by=ROAD,
        shaking=(0.05, 0.6),
        least_motion=2,
    ),
]


class Mixture:
    """Called as a `Draw`, with labels from `LABELS`."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self.motion = np.concatenate([motion_spread(part) for part in np.array_split(corpus.x, 64)])
        self.streams = [stream for stream in STREAMS if len(self._chances(stream))]
        self.chances = [self._chances(stream) for stream in self.streams]
        rides = {stream.shaken_by for stream in self.streams} - {()}
        self.rides = {names: self._chances(Stream("", 0, of=names, least_motion=0.35)) for names in rides}

    def _chances(self, stream: Stream) -> np.ndarray:
        """Cumulative, over the corpus's rows. Empty if the corpus has nothing for `stream`."""
        weights = np.zeros(len(self.motion))
        for activity in filter(partial(_feeds, stream), self.corpus.activities):
            weight = np.sqrt(len(activity.people) + 2) * (0.1 if shared_name(activity.label) in STEPPING else 1)
            for rows in activity.people:
                weights[rows] = weight / len(activity.people) / len(rows)
        weights[self.motion < stream.least_motion] = 0
        return np.cumsum(weights / weights.sum()) if weights.any() else np.empty(0)

    def _windows(self, chances: np.ndarray, speed: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return changes.cropped(
            self.corpus.x, np.searchsorted(chances, rng.random(len(speed)) * chances[-1]), speed, rng
        )

    def _draw(self, stream: Stream, chances: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        speed = changes.log_uniform(rng, *stream.pace, count)
        x = self._windows(chances, -speed if stream.backwards else speed, rng)
        x = changes.scaled(
            x, changes.log_uniform(rng, *stream.vigour, count)[:, None] * rng.lognormal(0, 0.15, (count, 6))
        )
        if stream.effect:
            x = stream.effect(x, rng)
        if stream.label not in ("still", "vehicle"):
            x = effects.in_everyday_life(x, rng)
        if len(rides := self.rides.get(stream.shaken_by, ())):
            ride = self._windows(rides, changes.log_uniform(rng, 0.6, 1.2, count), rng)
            x = effects.shaken(x, ride, rng, stream.shaking)
        return x

    def __call__(self, rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        shares = np.array([stream.share for stream in self.streams])
        counts = rng.multinomial(count, shares / shares.sum())
        x = np.concatenate([self._draw(*each, rng) for each in zip(self.streams, self.chances, counts) if each[2]])
        y = np.repeat([LABELS.index(stream.label) for stream in self.streams], counts)
        x = changes.turned(x, np.eye(3) * rng.choice([-1, 1], (count, 1, 3)))
        order = rng.permutation(count)
        return changes.on_other_devices(x, np.arange(count), rng)[order], y[order]


def _feeds(stream: Stream, activity: Activity) -> bool:
    names = {group_of(activity.label), shared_name(activity.label)}
    if "exercise_bike" in names:
        names = {"exercise_bike"}  # on it only the legs move, so it is `cycling` only where a stream asks for it
    is_there = not stream.at or location_of(activity.dataset, activity.position) in stream.at
    return is_there and bool(names & set(stream.of or [stream.label]))
