"""Finds a dataset's files: unpacked, in the publisher's archive, or by downloading that archive."""

import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from har_zoo.datasets.source import Dataset
from har_zoo.errors import HarZooError
from har_zoo.files import replacing


def _data_files(dataset: Dataset, folder: Path) -> list[Path]:
    found = (path for path in folder.rglob(dataset.pattern) if not path.name.startswith("._"))
    return sorted(found, key=str)


def local_files(dataset: Dataset, folder: Path) -> list[Path]:
    """The unpacked data files, or else the archives, that `folder` holds."""
    return _data_files(dataset, folder) or sorted(folder.glob("[!.]*.zip"))


def download(dataset: Dataset, folder: Path) -> None:
    import pooch

    if dataset.url is None:
        raise HarZooError(
            f"{dataset.name} cannot be downloaded ({dataset.licence}). Put its files or archive in {folder}."
        )
    name = dataset.url.rsplit("/", 1)[1]
    try:
        with replacing(folder / name) as draft:
            pooch.HTTPDownloader(progressbar=True, timeout=30)(dataset.url, str(draft), None)
            if dataset.sha256 and pooch.file_hash(str(draft)) != dataset.sha256:
                raise OSError("its SHA-256 checksum is wrong")
            if not zipfile.is_zipfile(draft):
                raise OSError("what arrived is not a complete zip file")
    except OSError as error:  # requests' errors are OSErrors too
        cause = "no connection" if type(error).__name__ == "ConnectionError" else error
        raise HarZooError(
            f"Could not download {dataset.name} ({cause}). Get {dataset.url} and put it in {folder}, "
            "or set HAR_ZOO_DATA to the folder that holds your datasets."
        ) from error


@contextmanager
def unpacked(dataset: Dataset, files: list[Path]) -> Iterator[list[Path]]:
    """The data files among or inside `files`. Archives are unpacked for the length of the block."""
    if files[0].match(dataset.pattern):
        yield files
        return
    with tempfile.TemporaryDirectory(prefix="har_zoo-") as scratch:
        for archive in files:
            _extract(archive, Path(scratch))
        for archive in list(Path(scratch).rglob(dataset.inner_archive)) if dataset.inner_archive else ():
            _extract(archive, archive.parent)
        if not (inside := _data_files(dataset, Path(scratch))):
            raise HarZooError(f"{files[0]} holds no {dataset.pattern} files, so it is not {dataset.name}.")
        yield inside


def _extract(archive: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(archive) as opened:
            opened.extractall(folder)
    except (zipfile.BadZipFile, zlib.error) as error:
        raise HarZooError(f"{archive} is damaged ({error}). Delete it and load the dataset again.") from error
