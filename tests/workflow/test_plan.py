"""What a run says before it starts, and the order of its jobs."""

import re
import shutil
from itertools import pairwise
from types import SimpleNamespace

import pytest

from tagmetric import InputError
from tagmetric.study.workflow.estimates import Forecast
from tagmetric.study.workflow.job import Files, Job
from tagmetric.study.workflow.plan import Plan
from tagmetric.study.workflow.schedule import Schedule

from helpers import CONFIG, Workflow


def test_the_full_reproduction_has_a_short_plan_with_terms_time_and_disk(tmp_path):
    output = Workflow(tmp_path).run("--dry-run", overlay={"datasets": CONFIG["datasets"][::-1]})
    planned = re.findall(r"^  (\w+): \d+ jobs, [\d.]+ (?:min|h) of CPU, [\d.]+ GB of disk$", output, re.MULTILINE)
    assert planned[0] == "corel5k" and sorted(planned) == sorted(CONFIG["datasets"])
    assert len(output.splitlines()) < 60 and " ".join(output.split()).count("Terms: ") == 13


def test_write_reference_replaces_all_seeds_though_the_config_names_one_run(tmp_path):
    overlay = {"datasets": ["corel5k"], "studies": {"with_seeds": False, "seeds": [0, 1, 2]}}
    output = Workflow(tmp_path, overlay).run("write_reference", "-np")
    (written,) = re.findall(r"^ +output: (results/reference/.*)", output, re.MULTILINE)
    assert re.findall(r"reference/(\S*)findings\.json", written) == ["", "seeds/1/", "seeds/2/"]


def test_a_run_that_the_disk_cannot_hold_is_refused_before_any_work(tmp_path):
    output = Workflow(tmp_path, {"sources": {"toy": {"megabytes": 10**12}}}).run(succeeds=False)
    assert "error: " in output and "this run needs about" in output and "Traceback" not in output
    assert not list(tmp_path.glob("re*/**/*.*"))


def test_one_bank_at_a_time_counts_against_the_disk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    jobs = [
        Job("", {"run": f"corel5k_rotated/folds/{fold}"}, Files([]), Files(["bank"]), {}, "compute_distances.log")
        for fold in range(5)
        for _ in range(15)
    ]
    forecast = Forecast(Plan(CONFIG), jobs, [], cores=2)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=5 * 10**9))
    forecast.check_disk()
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=3 * 10**9))
    with pytest.raises(InputError, match=r"needs about 4\.\d GB of disk, and 3\.0 GB are free"):
        forecast.check_disk()


def test_data_sets_and_folds_go_in_order_with_corel5k_first():
    schedule = Schedule(Plan(CONFIG | {"datasets": ["mirflickr_tags", "corel5k_rotated", "corel5k"]}))
    runs = ["corel5k", "mirflickr", "mirflickr_tags", "corel5k_rotated/folds/0", "corel5k_rotated/folds/1"]
    for earlier, later in pairwise(runs):
        assert schedule.priority({"run": earlier}) > schedule.priority({"run": later}, urgency=2)


def test_a_folds_bank_waits_for_the_last_only_where_that_adds_no_job():
    def awaited(*targets):
        plan = Plan(CONFIG | {"datasets": ["corel5k_rotated"]}, lambda: targets)
        return Schedule(plan).readers_of_previous_bank("corel5k_rotated/folds/3")

    assert awaited("skl_crm") == ["results/corel5k_rotated/folds/2/learned/skl_crm.single.alignment.json"]
    assert len(awaited()) == len(awaited("papers")) > 1
    assert not awaited("results/corel5k_rotated/folds/3/scores/skl_crm.single.npz")
