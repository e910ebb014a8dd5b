"""The result of one run, and results written as a text table or a CSV file."""

import csv
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from vfr.media.files import Source
from vfr.output import beginning, replacing
from vfr.reports.tables import _cell as _cell_text
from vfr.reports.terminal import plain

_UNSHOWN = ("seed", "repeats", "extraction_seconds")  # left out of the terminal's table


@dataclass(frozen=True, eq=False)
class Result:
    """The settings, outcomes and metrics of one run.

    Indexing it, as in `result["rank1"]`, reads any key of `to_dict`.

    Attributes
    ----------
    settings : dict
        What was run: the protocol, the method and so on.
    outcomes : Rankings, Decisions or Timeline
        What happened to each probe or person. The metrics are computed from it.
    seconds : float, default=0
        The time spent training and testing.
    extraction_seconds : float, default=0
        The time spent finding and describing faces, which is short if they were cached.

    Examples
    --------
    >>> from vfr.evaluation import Rankings, Result
    >>> rankings = Rankings.from_rows([("Ada", "a", "Ada", True, 1, 2), ("Ben", "b", "Ada", True, 2, 2)])
    >>> result = Result({"method": "mine"}, rankings)
    >>> result["method"], result["rank1"]
    ('mine', 0.5)
    """

    settings: dict[str, Any]
    outcomes: Any = field(repr=False)
    seconds: float = 0
    extraction_seconds: float = 0

    def to_dict(self) -> dict[str, Any]:
        """Give the object that `vfr evaluate --json` prints.

        Returns
        -------
        dict
            The settings, metrics and times. A metric for which nothing was measured is None.
        """
        return dict(self._fields)

    def __getitem__(self, key: str) -> Any:
        return self._fields[key]

    @cached_property
    def _fields(self) -> dict[str, Any]:
        times = {"seconds": round(self.seconds, 2), "extraction_seconds": round(self.extraction_seconds, 2)}
        return self.settings | {key: _rounded(v) for key, v in self.outcomes.measures().items()} | times


def _rounded(value: Any) -> Any:
    return value if not isinstance(value, float) else None if math.isnan(value) else round(value, 6)


def _flat(results: Sequence[Result]) -> tuple[list[str], list[dict[str, Any]]]:
    """The keys and the rows of a table of results, without the values that are lists."""
    rows = [{k: v for k, v in result.to_dict().items() if not isinstance(v, list)} for result in results]
    return list(dict.fromkeys(key for row in rows for key in row)), rows


def percent(fields: Any, key: str) -> str:
    """The share under `key` and its interval, as text in percent: "84.2 (71–96)"."""
    value, low, high = (fields[key + end] for end in ("", "_low", "_high"))
    return "–" if value is None else f"{100 * value:.1f} ({100 * low:.0f}–{100 * high:.0f})"


def table(results: Sequence[Result]) -> str:
    """Format results as a table for a terminal.

    Parameters
    ----------
    results : sequence of Result
        One row each.

    Returns
    -------
    str
        A line of the settings that all the results share, then the table.

    Examples
    --------
    >>> from vfr.evaluation import Rankings, Result, table
    >>> rankings = Rankings.from_rows([("Ada", "a", "Ada", True, 1, 2), ("Ben", "b", "Ada", True, 2, 2)])
    >>> print(table([Result({"protocol": "photos", "method": "mine"}, rankings)]))
    protocol: photos
    METHOD  RANK1 %       RANK5 %  GALLERY  PEOPLE  PROBES  NO FACE  SECONDS
    mine    50.0 (0–100)  100.0    2        2       2       0        0
    """
    keys, rows = _flat(results)
    shared = [k for k in results[0].settings if k != "method" and len({row.get(k) for row in rows}) == 1]
    shown = [key for key in keys if key not in (*shared, *_UNSHOWN) and not key.endswith(("_low", "_high"))]
    titles = [k.replace("_", " ").upper() + " %" * (f"{k}_low" in keys or k == "rank5") for k in shown]
    cells = [titles, *([_cell(row, key) for key in shown] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in cells]
    return "\n".join([", ".join(f"{key.replace('_', ' ')}: {_cell(rows[0], key)}" for key in shared), *lines])


def _cell(row: dict[str, Any], key: str) -> str:
    value = row.get(key)
    if f"{key}_low" in row:
        return percent(row, key)
    if key == "rank5":
        return f"{100 * row[key]:.1f}"
    return "–" if value is None else f"{value:.3g}" if isinstance(value, float) else plain(str(value))


def is_results_table(path: Source) -> bool:
    """Whether `write_csv` wrote this file."""
    header = beginning(path).partition("\r\n")[0]
    return header.startswith("\ufeff") and {"method", "extraction_seconds"} <= set(header[1:].split(","))


def write_csv(results: Sequence[Result], path: Source, *, overwrite: bool = False) -> None:
    """Write results as a CSV file, without their curves and confusions.

    Parameters
    ----------
    results : sequence of Result
        One row each.
    path : str or path
        The file to write.
    overwrite : bool, default=False
        Whether to replace any file at `path`. An earlier table of results is replaced without it.

    Examples
    --------
    >>> from pathlib import Path
    >>> from vfr.evaluation import Rankings, Result, write_csv
    >>> rankings = Rankings.from_rows([("Ada", "a", "Ada", True, 1, 2), ("Ben", "b", "Ada", True, 2, 2)])
    >>> write_csv([Result({"method": "mine"}, rankings)], "results.csv")
    >>> print(Path("results.csv").read_text("utf-8-sig"))
    method,rank1,rank1_low,rank1_high,...
    mine,0.5,0.0,1.0,...
    """
    keys, rows = _flat(results)
    with (
        replacing(path, overwrite=overwrite or is_results_table(path)) as temporary,
        temporary.open("w", encoding="utf-8-sig", errors="replace", newline="") as file,
    ):
        writer = csv.DictWriter(file, keys)
        writer.writeheader()
        writer.writerows({key: _cell_text(value) for key, value in row.items()} for row in rows)
