"""Reads a file as people save it, into named columns. It knows nothing of sensors."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import charset_normalizer
import numpy as np
import pandas as pd

from har_zoo.errors import HarZooError
from har_zoo.recordings.files import MAX_FILE_BYTES, File
from har_zoo.recordings.vocabulary import is_unit

HEAD_BYTES, HEAD_LINES = 1 << 17, 200
SEPARATORS = "\t;,| "  # on a tie the earlier wins, since a comma may be a decimal one
MAX_UNREADABLE_SHARE = 0.02
_NUMBER = re.compile(r"[-+−]?(\d[\d.,]*|[.,]\d+)([eE][-+−]?\d+)?|nan", re.IGNORECASE)


@dataclass
class Table:
    """`read(indices)` returns those columns, labelled by index. `headers` is empty where the file has none."""

    name: str
    headers: list[str]
    width: int
    read: Callable[[Sequence[int]], pd.DataFrame]
    preamble: str = ""
    decimal: str = "."

    def numbers(self, cells: pd.Series) -> np.ndarray:
        """A column as floats, with NaN for empty cells and the odd unreadable one."""
        if pd.api.types.is_numeric_dtype(cells):
            return cells.to_numpy(np.float64, na_value=np.nan)
        text = cells.astype("string").str.normalize("NFKC").str.strip().str.replace("−", "-")
        grouping = "." if self.decimal == "," else ","
        grouped = text.str.fullmatch(rf"-?[1-9]\d{{0,2}}(\{grouping}\d{{3}})+(\{self.decimal}\d+)?").fillna(False)
        text = text.mask(grouped, text.str.replace(grouping, "")).str.replace(self.decimal, ".")
        values = pd.to_numeric(text, errors="coerce").to_numpy(np.float64, na_value=np.nan)
        unreadable = np.isnan(values) & (text.fillna("") != "").to_numpy(bool)
        if unreadable.sum() > max(3, MAX_UNREADABLE_SHARE * len(values)):
            column = self.headers[cells.name] if self.headers else cells.name + 1
            example = str(cells.iloc[int(unreadable.argmax())])[:40]
            raise HarZooError(
                f"column {column!r} has {unreadable.sum()} values that are not numbers, such as {example!r}."
            )
        return values


def from_frame(frame: pd.DataFrame, name: str) -> Table:
    if isinstance(frame.index, pd.DatetimeIndex | pd.TimedeltaIndex) or frame.index.name is not None:
        frame = frame.rename_axis(frame.index.name or "time").reset_index(allow_duplicates=True)
    headers = [] if list(frame.columns) == list(range(frame.shape[1])) else [str(column) for column in frame.columns]
    return Table(name, headers, frame.shape[1], lambda indices: frame.iloc[:, list(indices)].set_axis(indices, axis=1))


def from_file(file: File) -> Table | None:
    """None if the file holds no rows of at least three numbers."""
    if file.size > MAX_FILE_BYTES:
        raise HarZooError(f"{file.path.name} is over the limit of {MAX_FILE_BYTES // 10**9} GB. Split it.")
    if file.path.suffix.lower() == ".parquet":
        with file.open() as stream:
            return from_frame(pd.read_parquet(stream), file.path.stem)
    encoding, lines = head_lines(file)
    layouts = [(separator, _split(lines, separator)) for separator in SEPARATORS]
    separator, rows = max(layouts, key=lambda layout: sum(map(_is_data, layout[1])))
    widths = Counter(len(row) for row in rows if _is_data(row))
    if not widths:
        return None
    width = widths.most_common(1)[0][0]
    first = next(
        i for i, row in enumerate(rows) if _is_data(row) and (len(row) == width or i and _is_header(rows[i - 1]))
    )
    headers, header_line = _find_headers(rows[:first])
    cells = [cell for row in rows[first:] for cell in row if _NUMBER.fullmatch(cell)]
    commas, points = (sum(bool(re.search(rf"\{mark}\d+([eE].*)?$", cell)) for cell in cells) for mark in ",.")
    decimal = "," if commas > points else "."
    used = max(i + 1 for row in rows[first:] if len(row) == width for i, cell in enumerate(row) if cell)
    if headers and used > len(headers):
        raise HarZooError(
            f"{file.path.name} has {len(headers)} column names but {used} values a row. "
            "If commas mark both columns and decimals, save it with semicolons or decimal points."
        )

    def read(indices: Sequence[int]) -> pd.DataFrame:
        with file.open() as stream:
            frame = pd.read_csv(
                stream, sep=r"\s+" if separator == " " else separator, header=None, names=range(width),
                usecols=[i for i in indices if i < width], index_col=False, skiprows=first, skipinitialspace=True,
                decimal=decimal if decimal != separator else ".", encoding=encoding, encoding_errors="replace",
                keep_default_na=False, na_values=["", "NaN", "nan", "NA", "N/A", "null", "NULL", "#N/A"],
            ).reindex(columns=indices)  # fmt: skip
        return frame.iloc[:-1] if _last_row_is_cut(file, encoding, separator) else frame

    return Table(file.path.stem, headers, len(headers) or used, read, "\n".join(lines[:header_line]), decimal)


def head_lines(file: File) -> tuple[str, list[str]]:
    """The file's encoding and its first whole lines."""
    with file.open() as stream:
        head = stream.read(HEAD_BYTES)
    match = charset_normalizer.from_bytes(head, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if match is None or "\0" in (text := str(match)).rstrip("\0"):
        raise HarZooError(f"{file.path.name} is not a text file. Export or save it as CSV.")
    lines = re.split(r"\r\n|\r|\n", text)
    return match.encoding, lines[: -1 if len(head) == HEAD_BYTES else None][:HEAD_LINES]


def _split(lines: list[str], separator: str) -> list[list[str]]:
    rows = (next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True), []) for line in lines)
    return [[cell.strip() for cell in row] for row in rows]


def _is_data(row: list[str]) -> bool:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in row) >= 3


def _is_header(row: list[str]) -> bool:
    return sum(any(map(str.isalpha, cell)) and not _NUMBER.fullmatch(cell) for cell in row) >= 3


def _find_headers(rows: list[list[str]]) -> tuple[list[str], int]:
    """The last row of names and its line number. A row of units under it is joined on."""
    found = [index for index, row in enumerate(rows) if _is_header(row)]
    if not found:
        return [], len(rows)
    last = rows[found[-1]]
    if len(found) > 1 and sum(map(is_unit, last)) >= 3:
        names = rows[found[-2]]
        return [f"{name} ({unit})" if unit else name for name, unit in zip(names, last + [""] * len(names))], found[-2]
    return last, found[-1]


def _last_row_is_cut(file: File, encoding: str, separator: str) -> bool:
    """A last line with no line break is cut if it has fewer values, or a shorter last one, than the lines before."""
    with file.open() as stream:
        stream.seek(max(0, file.size - 8192) // 2 * 2)
        tail = re.split(r"\r\n|\r|\n", stream.read().decode(encoding, errors="replace"))
    rows = [row for row in _split(tail[1:], separator) if row]
    if not tail[-1].strip() or len(rows) < 2:
        return False
    *before, last = rows
    return len(last) < len(before[-1]) or len(last[-1]) < min(len(row[-1]) for row in before)
