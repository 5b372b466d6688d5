"""Extract one family's features from one shard of images, under each fold's codebooks if there are folds."""

from pathlib import Path

from tagmetric._utils.files import load_arrays, read_json, save_arrays
from tagmetric._utils.work import blocks, progress
from tagmetric.config.methods import Config
from tagmetric.features.catalogue import BACKBONE_KINDS
from tagmetric.features.family import PICTURES_AT_ONCE, as_matrices, family
from tagmetric.features.pictures import Pictures
from tagmetric.study.workflow.backbone_cache import BackboneCache
from tagmetric.study.workflow.images import Images
from tagmetric.study.workflow.job import Files

CACHE_FOLDER = Path("resources/generated/backbones")


def main(
    inputs: Files, outputs: Files, kind: str, settings: Config, max_side: int, shard: int, shards: int
) -> dict[str, float]:
    paths = Images.load(inputs.images).shard(shard, shards)
    pictures = Pictures(paths, max_side, [inputs.keypoints] if inputs.keypoints else [])
    if kind in BACKBONE_KINDS:
        cache, rows = BackboneCache(CACHE_FOLDER, family(kind, settings | read_json(inputs.weights))), []
        for part in progress(blocks(len(pictures), PICTURES_AT_ONCE), "extracting"):
            rows += cache.describe_all([pictures[number] for number in range(part.start, part.stop)])
        save_arrays(outputs[0], as_matrices(rows))
        return {"saved_cpu_seconds": cache.saved_cpu_seconds}
    fits = [load_arrays(path) for path in inputs.learned] or [{}]
    for path, features in zip(outputs, family(kind, settings).extract_each(pictures, fits), strict=True):
        save_arrays(path, features)
    return {}
