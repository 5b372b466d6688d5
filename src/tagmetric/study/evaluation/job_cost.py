"""The record that each job leaves beside its log. Every job imports this, so an edit here reruns them all."""

from pathlib import Path
from typing import NamedTuple

from tagmetric.files import read_json, write_json


class JobCost(NamedTuple):
    script: str
    wildcards: dict[str, str]
    seconds: float
    cpu_seconds: float  # with the start of the interpreter
    peak_megabytes: float
    figures: dict[str, float]  # what the script measured itself
    requested_megabytes: int | None = None  # its rule's `mem_mb`

    def save(self, path: Path) -> None:
        write_json(path, self._asdict())

    @classmethod
    def load(cls, path: Path) -> "JobCost":
        return cls(**read_json(path))
