"""The file behind `cache_path`.

It is JSON Lines and only ever appended to. The first line is {"format": "causallearn-kernels p-values", "version": 1}.
Each further line is [fingerprint, x, y, z, p-value], with lists of column positions. The fingerprint covers the data,
the options, the tuning and the package's version, so one file can serve many runs and never gives a stale value.
"""

import json
from hashlib import blake2b
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

from causallearn_kernels.data.table import Table
from causallearn_kernels.independence.settings import Columns, Settings

FORMAT = "causallearn-kernels p-values"
VERSION = 1

Question = tuple[Columns, Columns, Columns]


class PValueFile:
    def __init__(self, path: str | PathLike[str], table: Table, settings: Settings) -> None:
        self._path = Path(path).expanduser().absolute()
        digest = blake2b(table.values.T.tobytes(), digest_size=16)
        digest.update(repr((table.kinds, table.levels, settings, version("causallearn-kernels"))).encode())
        self._fingerprint = digest.hexdigest()

    def load(self) -> dict[Question, float]:
        """The p-values stored for this data and these options. A new file is started if there is none."""
        if self._path.is_dir():
            raise ValueError(f"cache_path={str(self._path)!r} is a folder. Name a file in it.")
        if not self._path.exists() or not self._path.stat().st_size:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._append({"format": FORMAT, "version": VERSION}, "")
        with self._path.open(encoding="utf-8", errors="replace") as lines:
            self._check_header(_parse(next(lines)))
            records = (_parse(line) for line in lines if self._fingerprint in line)
            return {(tuple(x), tuple(y), tuple(z)): pvalue for _, x, y, z, pvalue in filter(_is_record, records)}

    def save(self, question: Question, pvalue: float) -> None:
        # The line break comes first, so that a line cut short by a killed run cannot spoil the next.
        self._append([self._fingerprint, *question, pvalue], "\n")

    def _append(self, record: object, separator: str) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            file.write(separator + json.dumps(record))

    def _check_header(self, header: object) -> None:
        if not isinstance(header, dict) or header.get("format") != FORMAT:
            raise ValueError(
                f"cache_path={str(self._path)!r} holds something other than this package's p-values, "
                "and was left as it is. Name another file."
            )
        if header.get("version") != VERSION:
            raise ValueError(
                f"cache_path={str(self._path)!r} has format version {header.get('version')}, and this release reads "
                f"version {VERSION}. Upgrade causallearn_kernels or name another file."
            )


def _parse(line: str) -> Any:
    """The first value on a line. Runs that start a file at the same moment each append a header to it."""
    try:
        return json.JSONDecoder().raw_decode(line)[0]
    except ValueError:
        return None


def _is_record(record: Any) -> bool:
    return isinstance(record, list) and len(record) == 5 and isinstance(record[4], float) and 0 <= record[4] <= 1
