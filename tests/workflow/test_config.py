import ast
import re
from pathlib import Path

import pytest

from tagmetric.errors import InputError
from tagmetric.study.workflow.code import code
from tagmetric.study.workflow.config import checked, defaults, merged, packaged
from tagmetric.study.workflow.plan import Plan
from tagmetric.study.workflow.sources import Sources

from helpers import ROOT, Workflow

STAGES = ["data", "features", "distances", "models", "evaluation", "report", "tagger", "workflow", "api", "cli"]


@pytest.mark.parametrize(
    "name", sorted({path.stem for path in (ROOT / "config").glob("*.yaml")} - {"schema", "claims", "published"})
)
def test_every_overlay_is_valid(name):
    config = checked(merged(defaults(), packaged(name)))
    assert set(config["methods"]) == set(defaults()["methods"]).union(*config["more_methods"].values())


def test_overlays_that_add_methods_combine():
    config = checked(merged(merged(defaults(), packaged("pretrained")), packaged("ablation")))
    assert {"jec", "wk_ridge+dinov2_base", "wk_ridge_equal"} <= set(config["methods"])


def test_a_large_collection_gets_more_shards(tmp_path):
    for number in range(6000):
        (tmp_path / f"{number}.jpg").touch()
    config = checked(merged(defaults(), {"collections": {"mine": {"path": str(tmp_path)}}}))
    assert Plan(config).shard_count("mine") == 6


def test_download_advice_names_a_data_set_of_the_run():
    advice = Sources(checked(defaults())).download(defaults()["sources"]["iaprtc12_inria"]["file"])["advice"]
    assert "collections.iaprtc12_inria.path" in advice and "leave iaprtc12_inria out" in advice


@pytest.mark.parametrize(
    ("overlay", "message"),
    [
        ({"crm": {"beta": [1]}}, "unknown key crm.beta; did you mean betas"),
        ({"dataset": ["toy"]}, "unknown key dataset; did you mean datasets"),
        ({"crm": {"betas": [0.1, -1]}}, "crm.betas.1: -1"),
        ({"crm": {"mus": ["nan"]}}, "crm.mus.0"),
        ({"validation": {"folds": "many"}}, "validation.folds: 'many'"),
        ({"validation": {"folds": 1.5}}, "validation.folds: 1.5"),
        ({"methods": ["skl-crm"]}, "methods: 'skl-crm' is not known; did you mean skl_crm"),
        ({"methods": ["jec+dino"]}, "'dino' is not known"),
        ({"datasets": ["corel"]}, "datasets: 'corel' is not known"),
        ({"collections": {"reference": {}}}, "collections"),
        ({"models": {"mine": {"class": "a.B", "features": ["sifts"]}}}, "models.mine.features: 'sifts' is not known"),
        ({"models": {"skl_crm": {"settings": {"max_features": "x"}}}}, "models.skl_crm.settings.max_features"),
    ],
)
def test_a_wrong_key_or_value_is_named(overlay, message):
    with pytest.raises(InputError, match=re.escape(message)):
        checked(merged(defaults(), overlay))


def test_numbers_that_arrive_as_text_are_read():
    config = checked(
        merged(
            defaults(), {"crm": {"mus": ["1e-3"]}, "validation": {"folds": "2"}, "propagation": {"threshold": "0.5"}}
        )
    )
    assert (config["crm"]["mus"], config["validation"]["folds"], config["propagation"]["threshold"]) == (
        [0.001],
        2,
        0.5,
    )


def test_snakemake_shows_a_config_error_as_one_line(tmp_path):
    output = Workflow(tmp_path).run("--config", "crm={'betas': ['x']}", succeeds=False)
    assert "error: config: crm.betas.0" in output and "Traceback" not in output


def imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))


@pytest.mark.parametrize("script", sorted((ROOT / "scripts").glob("*.py")), ids=lambda path: path.stem)
def test_a_scripts_inputs_hold_all_that_it_imports(script):
    listed = {Path(path) for path in code(script.stem)}
    for path in [script, *listed]:
        files = {ROOT / "src" / f"{module.replace('.', '/')}.py" for module in imported(path)}
        assert {file for file in files if file.exists()} <= listed


def test_imports_run_the_way_the_data_does():
    for path in (ROOT / "src/tagmetric").glob("*/**/*.py"):
        stage = STAGES.index(path.relative_to(ROOT / "src/tagmetric").parts[0])
        for module in imported(path):
            package, _, rest = module.partition(".")
            assert package != "snakemake", path
            assert package != "tagmetric" or rest.split(".")[0] not in STAGES[stage + 1 :], f"{path} imports {module}"


def test_every_rule_with_a_script_has_its_name_a_log_threads_and_memory():
    rules = [
        rule
        for path in (ROOT / "rules").glob("*.smk")
        for rule in re.findall(r"(?m)^rule (\w+):\n((?: .*\n)+)", path.read_text())
    ]
    with_script = {name: body for name, body in rules if "script:" in body}
    assert set(with_script) == {path.stem for path in (ROOT / "scripts").glob("*.py")}
    for name, body in with_script.items():
        assert all(part in body for part in (f"/{name}.py", "log:", "threads:", "mem_mb=")), name


def test_the_full_reproduction_can_be_planned(tmp_path):
    jobs = Workflow(tmp_path).pending(overlay={"datasets": defaults()["datasets"]})
    assert len([job for job in jobs if job.startswith("download_source")]) == 9
    assert not [job for job in jobs if "dinov2" in job]
