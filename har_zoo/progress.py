"""What standard error shows: a bar for work that turns out to be long, and no runtime's notices."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

DELAY_S = 1.0


@contextmanager
def progress_bar(title: str, shown: bool) -> Iterator[Callable[[float | None], None]]:
    """Yield a function that takes the share done, or None if that is not known. Only a terminal shows the bar."""
    layout = "{desc} {percentage:3.0f}% |{bar}| {elapsed}<{remaining}"
    with tqdm(
        desc=title, total=1, bar_format=layout, delay=DELAY_S, leave=False, disable=None if shown else True
    ) as bar:

        def show(done: float | None) -> None:
            if done is None:
                bar.bar_format = "{desc} {elapsed}"
            bar.update(min(done or 0, 1) - bar.n)

        yield show


@contextmanager
def native_logs_hidden() -> Iterator[None]:
    """TensorFlow and LiteRT write some notices straight to standard error, whatever their log level."""
    if sys.stderr is None:  # a program without a console
        yield
        return
    sys.stderr.flush()
    kept = os.dup(2)
    try:
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        sys.stderr.flush()
        os.dup2(kept, 2)
        os.close(kept)
