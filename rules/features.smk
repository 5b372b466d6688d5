# From pixels to features, one family and one shard of images a job.


rule find_keypoints:
    input:
        images=rules.read_collection.output.images,
        code=code("find_keypoints"),
    output:
        keypoints="results/{dataset}/work/features/keypoints/{shard}.npz",
    log:
        "results/{dataset}/logs/find_keypoints.{shard}.log",
    benchmark:
        "results/{dataset}/benchmarks/find_keypoints.{shard}.tsv"
    threads: 1
    resources:
        mem_mb=memory(500, 2),
    params:
        settings=lambda w: extractor(config, "harris") | shard_of(w),
    script:
        "../scripts/find_keypoints.py"


rule fit_codebooks:
    input:
        images=rules.read_collection.output.images,
        keypoints=lambda w: plan.shards(w.dataset, "keypoints"),
        code=family_code("fit_codebooks"),
    output:
        learned="results/{dataset}/work/features/{family}/codebooks.npz",
    log:
        "results/{dataset}/logs/fit_codebooks.{family}.log",
    benchmark:
        "results/{dataset}/benchmarks/fit_codebooks.{family}.tsv"
    wildcard_constraints:
        family=one_of(WITH_KEYPOINTS),
    priority: 2  # one long job that many wait for
    threads: 1
    resources:
        mem_mb=memory(1800, 2),
    params:
        settings=lambda w: extractor(config, w.family),
    script:
        "../scripts/fit_codebooks.py"


rule extract_features:
    input:
        images=rules.read_collection.output.images,
        keypoints=branch(lambda w: w.family in WITH_KEYPOINTS, rules.find_keypoints.output.keypoints),
        learned=branch(lambda w: w.family in WITH_KEYPOINTS, rules.fit_codebooks.output.learned),
        code=family_code("extract_features"),
    output:
        features="results/{dataset}/work/features/{family}/{shard}.npz",
    log:
        "results/{dataset}/logs/extract_features.{family}.{shard}.log",
    benchmark:
        "results/{dataset}/benchmarks/extract_features.{family}.{shard}.tsv"
    wildcard_constraints:
        family=one_of([*EXTRACTED, *config["backbones"]]),
    threads: 1
    resources:
        mem_mb=memory(1500, 2),
    params:
        settings=lambda w: extractor(config, w.family) | shard_of(w),
    script:
        "../scripts/extract_features.py"
