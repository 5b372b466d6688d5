"""Turn a data set's files into a collection."""

from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tagmetric.data.broken_images import without_broken_images
from tagmetric.data.collection import Collection
from tagmetric.data.folders import Members
from tagmetric.errors import InputError
from tagmetric.files import read_json, save_arrays, write_json
from tagmetric.study.workflow.job import log, run
from tagmetric.study.workflow.methods import Config


class Reading(NamedTuple):
    name: str
    reader: str
    expect: dict[str, int]
    skip_broken: bool
    options: Config  # of the reader
    folder: str | None = None  # of a label table's photos
    fingerprints: Sequence[str | None] = ()


def main(inputs: Any, outputs: Any, **settings: Any) -> None:
    reading = Reading(**settings)
    reader = import_module(f"tagmetric.data.readers.{reading.reader}")
    if manifests := [read_json(path) for path in inputs.manifests]:
        collection, left_out = from_sources(reader, manifests, reading)
        fingerprints = [manifest["digest"] for manifest in manifests]
    else:
        collection, left_out = from_table(reader, reading)
        fingerprints = list(reading.fingerprints)
    for line in left_out:
        log.warning("left out: %s", line)
    collection = collection.canonical()
    save_arrays(outputs.collection, vars(replace(collection, features={})))
    images = {"paths": collection.paths, "training_count": np.sum(~collection.is_test)}
    # New pixels under the old paths must change this file, or a later run would take it for unchanged.
    save_arrays(outputs.images, images | {"fingerprints": np.array(fingerprints)})
    save_arrays(outputs.features, collection.features)
    write_json(outputs.left_out, left_out)


def from_sources(reader: Any, manifests: list[Any], reading: Reading) -> tuple[Collection, list[str]]:
    origin = " and ".join(manifest["folder"] for manifest in manifests)
    paths = (Path(manifest["folder"], file) for manifest in manifests for file in manifest["files"])
    listed = reader.read(Members(origin, paths), **reading.options)
    listed.check(origin, reading.expect)
    collection, faults = without_broken_images(listed)
    if faults and not reading.skip_broken:
        raise InputError(
            f"{faults[0]}. Of the {len(listed.ids):,} images, {len(faults):,} cannot be read. To leave those out, "
            f"set collections.{reading.name}.skip_broken to true in the config."
        )
    if collection.is_test.all() or not collection.is_test.any():
        raise InputError(f"{origin}: no training image or no test image can be read")
    return collection, faults


def from_table(reader: Any, reading: Reading) -> tuple[Collection, list[str]]:
    """This reader skips broken photos itself and logs them, so here they show only as a shortfall."""
    name, folder, expected = reading.name, reading.folder, reading.expect
    if not folder:
        raise InputError(
            f"{name} has no public source. Put its images and label table in $TAGMETRIC_DATA/{name}/, set "
            f"collections.{name}.path in the config, or leave it out of the config's list `datasets`."
        )
    collection = reader.read(Path(folder), **reading.options)
    total = expected["train"] + expected["test"] if {"train", "test"} <= expected.keys() else 0
    shortfall = total - len(collection.ids)
    if shortfall <= 0 or not reading.skip_broken:
        collection.check(folder, expected)
        return collection, []
    collection.check(folder, {key: count for key, count in expected.items() if key == "words"})
    return collection, [f"{shortfall:,} of the {total:,} images, which are missing or broken; see read_collection.log"]


if __name__ == "__main__":
    run(main)
