# Optional targets: other validation seeds, barring an image's own group, and the reference results.

REPEATED = config["studies"]["repeated"]
SEEDS = {seed: "" if seed == config["validation"]["seed"] else f"/seeds/{seed}" for seed in config["studies"]["seeds"]}


rule compare_seeds:
    input:
        scores=lambda w: [
            f"results/{w.dataset}{seed}/scores/{name}.single.npz"
            for seed in SEEDS.values()
            for name in repeated_methods(w.dataset)
        ],
        code=code("compare_seeds"),
    output:
        expand("results/{{dataset}}/tables/seeds.{suffix}", suffix=TABLE_FORMATS),
    log:
        "results/{dataset}/logs/compare_seeds.log",
    localrule: True
    threads: 1
    resources:
        mem_mb=memory(700, 1),
    params:
        settings=lambda w: {
            "runs": [(number, reports.run(w.dataset, seed)) for number, seed in SEEDS.items()],
            "methods": repeated_methods(w.dataset),
        },
    script:
        "../scripts/compare_seeds.py"


rule seeds:
    input:
        [f"results/{dataset}/tables/seeds.csv" for dataset in config["datasets"] if repeated_methods(dataset)],


rule bar_own_group:
    input:
        split="results/{dataset}/work/split.npz",
        features=lambda w: plan.feature_inputs(w.dataset, "crm15"),
        models=expand(
            "results/{{dataset}}/models/{name}.{protocol}.json",
            name=["crm15", "skl_crm"],
            protocol=["single", "batch"],
        ),
        code=code("bar_own_group"),
    output:
        expand("results/{{dataset}}/tables/own_group.{suffix}", suffix=TABLE_FORMATS),
    log:
        "results/{dataset}/logs/bar_own_group.log",
    benchmark:
        "results/{dataset}/benchmarks/bar_own_group.tsv"
    threads: 1
    resources:
        mem_mb=memory_of("crm15"),
    params:
        settings=lambda w: {"planned": reports.run(w.dataset), "features": plan.feature_files(w.dataset, "crm15")},
    script:
        "../scripts/bar_own_group.py"


rule own_group:
    input:
        [
            f"results/{name}/tables/own_group.csv"
            for name in config["datasets"]
            if config["collections"][name].get("reader") == "corel5k"
        ],


REFERENCE = [
    "metrics.csv",
    *expand(
        "tables/{name}.{suffix}",
        name=reports.paper_tables + OWN_TABLES + ["seeds", "own_group"],
        suffix=["csv", "md"],
    ),
    *(f"figures/{name}.png" for name in reports.figures("corel5k") if not shows_images(name)),
]


rule write_reference:
    input:
        files=[f"results/corel5k/{name}" for name in REFERENCE],
    output:
        files=[f"results/reference/{name}" for name in REFERENCE],
    log:
        "results/logs/write_reference.log",
    localrule: True
    threads: 1
    resources:
        mem_mb=300,
    script:
        "../scripts/write_reference.py"


# The committed file is no input: that would have Snakemake write it anew, and then compare it with itself.
COMMITTED = Path(workflow.basedir, "results/reference/metrics.csv")


rule check_reference:
    input:
        metrics="results/corel5k/metrics.csv",
        code=code("check_reference"),
    output:
        verdict="results/corel5k/reference_check.txt",
    log:
        "results/corel5k/logs/check_reference.log",
    localrule: True
    threads: 1
    resources:
        mem_mb=300,
    params:
        settings={
            "reference": str(COMMITTED),
            "tolerance": config["studies"]["tolerance"],
        },
        reference_written=COMMITTED.stat().st_mtime_ns if COMMITTED.exists() else None,
    script:
        "../scripts/check_reference.py"
