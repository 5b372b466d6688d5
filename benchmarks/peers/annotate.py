"""The `wk_ridge` model of Corel5k's training photos, and `annotate` with it, beside the first release.

Each side trains its own model. Delete one to have it trained again.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from versions import CURRENT, KEPT, RELEASE, Version, released

from common import Comparison, Corel5k


def compare(data: Corel5k) -> Iterator[Comparison]:
    assert data.collection.paths is not None
    # Only the release shuffles by names with their extension. With a second one, both learn from the same samples.
    models = {CURRENT: _trained(CURRENT, data, ".jpeg.jpeg"), (before := released()): _trained(before, data, ".jpeg")}
    photos = data.collection.paths[data.collection.is_test].tolist()

    def best_seconds(paths: list[str], turns: int) -> np.ndarray:
        def annotate(version: Version, model: Path) -> float:
            return version.tagmetric("annotate", model, *paths, "--output", model.with_suffix(".csv")).seconds

        return np.min([[annotate(*side) for side in models.items()] for _ in range(turns)], axis=0)

    for_one, for_all = best_seconds(photos[:1], turns=6), best_seconds(photos, turns=2)
    ours, theirs = (
        pd.read_csv(model.with_suffix(".csv")).groupby("image")["word"].agg(set) for model in models.values()
    )
    evidence = f"{(ours == theirs).sum()} of {len(photos)} photos get the same five words"
    sizes = (model.stat().st_size / 2**20 for model in models.values())
    yield Comparison("the wk_ridge model file", RELEASE, 4, *sizes, evidence, unit="MB")
    yield Comparison(f"annotate on {len(photos)} photos", RELEASE, 2, *for_all, evidence)
    yield Comparison("annotate on one photo", RELEASE, 2, *for_one, evidence)


def _trained(version: Version, data: Corel5k, extension: str) -> Path:
    model, photos, images = KEPT / f"{version.name}.model", KEPT / f"{version.name}_photos", data.collection
    if model.exists():
        return model
    names = [name + extension for name in images.ids]
    for name, path in zip(names, images.paths, strict=True):
        (photos / name).parent.mkdir(parents=True, exist_ok=True)
        (photos / name).unlink(missing_ok=True)
        (photos / name).symlink_to(Path(path).resolve())
    words = [";".join(images.words[row]) for row in images.labels]
    table = pd.DataFrame({"image": names, "words": words, "split": np.where(images.is_test, "test", "train")})
    table.to_csv(labels := photos / "labels.csv", index=False)
    usage = version.tagmetric("train", photos, "--labels", labels, "--model", model, "--method", "wk_ridge")
    print(f"{version.name}: trained in {usage.seconds:.0f} s and {usage.megabytes:.0f} MB", flush=True)
    return model
