"""Draw the toy scenes."""

from typing import Any

from tagmetric.data.toy import write_toy_archive
from tagmetric.study.workflow.job import run


def main(inputs: Any, outputs: Any, train: int, test: int) -> None:
    write_toy_archive(outputs.archive, train, test, seed=0)


if __name__ == "__main__":
    run(main)
