"""Finds the files that make up a recording, in a folder or a zip."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePath
from typing import IO, NamedTuple

from har_zoo.errors import HarZooError
from har_zoo.recordings.vocabulary import SENSOR_WORDS, reduce_name

# A week at 100 Hz is about 6 GB a sensor in the wordiest export.
MAX_FILE_BYTES = 20 * 10**9
MAX_UNPACKED_BYTES = 60 * 10**9
MAX_FILES = 100_000
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".parquet")


class File(NamedTuple):
    path: PurePath
    size: int
    open: Callable[[], IO[bytes]]


def _is_wanted(path: PurePath, suffixes: tuple[str, ...]) -> bool:
    hidden = any(part.startswith((".", "__MACOSX", "~$")) for part in path.parts)
    return path.suffix.lower() in suffixes and not hidden and not path.name.lower().startswith(("readme", "license"))


def on_disk(path: Path) -> File:
    return File(path, path.stat().st_size, lambda: path.open("rb"))


def in_folder(folder: Path, suffixes: tuple[str, ...] = TABLE_SUFFIXES) -> list[File]:
    found = []
    for count, path in enumerate(folder.rglob("*")):
        if count > MAX_FILES:
            raise HarZooError(f"{folder} holds over {MAX_FILES:,} files. Pass a recording's own folder.")
        if _is_wanted(path.relative_to(folder), suffixes) and path.is_file():
            found.append(on_disk(path))
    return sorted(found, key=lambda file: file.path)


@contextmanager
def opened(path: Path) -> Iterator[list[File]]:
    """The tables at `path`. A zip is read in place, never unpacked."""
    if not path.exists():
        raise HarZooError("there is no such file or folder.")
    if path.is_dir():
        yield in_folder(path)
    elif path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if _is_wanted(PurePath(member.filename), TABLE_SUFFIXES)]
            if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES or len(members) > MAX_FILES:
                raise HarZooError(
                    f"it unpacks to over {MAX_UNPACKED_BYTES // 10**9} GB or {MAX_FILES:,} files, the limit. Split it."
                )
            if any(member.flag_bits & 1 for member in members):
                raise HarZooError("the zip is encrypted. Unpack it first.")
            yield [
                File(PurePath(m.filename.replace("\\", "/")), m.file_size, partial(archive.open, m)) for m in members
            ]
    else:
        yield [on_disk(path)]


def _identity(file: File) -> str:
    return reduce_name(re.sub(SENSOR_WORDS, "", file.path.stem.lower()))


def is_export(files: list[File]) -> bool:
    """Whether one of these files is named after a sensor alone, as in an app's export folder."""
    return any(not _identity(file) and file.path.suffix.lower() != ".zip" for file in files)


def group_by_recording(files: list[File]) -> list[list[File]]:
    """Files belong together if they are in one app's export folder, or their names differ only by the sensor."""
    exports = {file.path.parent for file in files if is_export([file])}
    groups: dict[tuple[PurePath, str], list[File]] = defaultdict(list)
    for file in files:
        folder = file.path.parent
        if folder.name == "meta":  # phyphox's notes on the device
            continue
        if file.path.suffix.lower() == ".zip":
            groups[file.path, ""].append(file)
        else:
            groups[folder, "" if folder in exports else _identity(file)].append(file)
    return list(groups.values())
