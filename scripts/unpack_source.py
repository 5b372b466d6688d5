"""Unpack the members of an archive that its data set uses."""

from pathlib import Path
from typing import Any

from tagmetric.data.archives import unpack
from tagmetric.study.workflow.job import run


def main(inputs: Any, outputs: Any, settings: dict[str, Any]) -> None:
    unpack(Path(settings["archive"]), Path(outputs.folder), settings["members"])


if __name__ == "__main__":
    run(main)
