"""Unpack the members of an archive that its data set uses."""

from pathlib import Path
from typing import Any

from tagmetric.data.archives import unpack
from tagmetric.study.workflow.job import run


def main(inputs: Any, outputs: Any, archive: str, members: list[str]) -> None:
    unpack(Path(archive), Path(outputs.folder), members)


if __name__ == "__main__":
    run(main)
