# Every method is fitted by one rule: tune on the validation folds, refit, and score the test images.

WORDS_ONLY = [name for name in config["models"] if plan.method(name).protocols == ["single"]]
BACKBONES = rf"(\+({one_of(config['backbones'])}))*"


rule fit_model:
    input:
        split=rules.split_collection.output.split,
        features=lambda w: plan.feature_inputs(w.dataset, w.method),
        earlier=earlier_models,
        bank=bank_inputs,
        code=lambda w: code("fit_model", plan.method(w.method).module),
    output:
        scores=[f"results/{{dataset}}{{seed}}/scores/{{method}}.{protocol}.npz" for protocol in ("single", "batch")],
        models=[f"results/{{dataset}}{{seed}}/models/{{method}}.{protocol}.json" for protocol in ("single", "batch")],
    log:
        "results/{dataset}{seed}/logs/fit_model.{method}.log",
    benchmark:
        "results/{dataset}{seed}/benchmarks/fit_model.{method}.tsv"
    wildcard_constraints:
        method=f"({one_of(set(config['models']) - set(WORDS_ONLY))}){BACKBONES}",
    threads: lambda w: MAX_THREADS if plan.method(w.method).threaded else 1
    resources:
        mem_mb=model_memory,
    params:
        settings=lambda w: {
            "class": plan.method(w.method).class_path,
            "settings": plan.method(w.method).settings,
            "protocols": plan.method(w.method).protocols,
            "features": plan.feature_files(w.dataset, w.method),
        },
    script:
        "../scripts/fit_model.py"


# JEC gives words, not scores, so there is nothing to rescale under `batch`.
use rule fit_model as fit_words_only_model with:
    output:
        scores=["results/{dataset}{seed}/scores/{method}.single.npz"],
        models=["results/{dataset}{seed}/models/{method}.single.json"],
    wildcard_constraints:
        method=f"({one_of(WORDS_ONLY)}){BACKBONES}",


# Each method is a target of its own, as in `snakemake csml_v`.
for name in dict.fromkeys([*config["models"], *config["methods"]]):

    rule:
        name:
            name
        input:
            [
                f"results/{dataset}/scores/{name}.single.npz"
                for dataset in config["datasets"]
                if not plan.lacking(dataset, name)
            ],
