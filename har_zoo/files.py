"""Writes that either finish or leave the old content in place."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

PathLike = str | os.PathLike[str]


def cache_folder() -> Path:
    return Path(os.environ.get("HAR_ZOO_CACHE") or platformdirs.user_cache_dir("har_zoo")).expanduser()


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path. The file or folder made there becomes `path` if the block succeeds."""
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent) as scratch:
        draft = Path(scratch, target.name)
        yield draft
        if draft.is_dir() and target.is_dir():
            # A folder cannot be renamed over another, so the old one steps aside for an instant.
            restore_interrupted(target)
            target.rename(_previous(target))
            draft.rename(target)
            shutil.rmtree(_previous(target))
        else:
            draft.replace(target)


def restore_interrupted(folder: Path) -> None:
    """Clear up after a process that was killed while `replacing` swapped this folder."""
    previous = _previous(folder.resolve())
    if previous.is_dir():
        if folder.exists():
            shutil.rmtree(previous, ignore_errors=True)
        else:
            previous.rename(folder)


def _previous(folder: Path) -> Path:
    return folder.parent / f".{folder.name}.previous"
