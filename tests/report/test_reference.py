"""What is made from committed findings, and how a run is checked against them. Most findings are invented."""

import re
import runpy
import shutil

import numpy as np
import pandas as pd
import pytest
from invented import PAPERS, WOBBLE, findings

from tagmetric import InputError
from tagmetric.study.analysis.metric_files import write_fold_metrics
from tagmetric.study.analysis.rerun import COMPARED, departures
from tagmetric.study.article.committed import Committed
from tagmetric.study.article.writing import TEMPLATE, fill, write_article
from tagmetric.study.report.reference import load_reference, write_reference
from tagmetric.study.workflow.job import Files
from tagmetric.study.workflow.runs import RERUN, committed_findings, reference_folder

from helpers import CONFIG, ROOT

COUNTS = {"corel5k": 5, "corel5k_rotated": 10, "corel5k_rerun": 10, "corel5k_albums": 5}
COUNTS |= {"mirflickr": 1, "mirflickr_tags": 1}
HOSTILE = '#panic("x") $ [ \\ *'


def save(found, folder):
    for run in found.runs:
        part = f"folds/{run.number}" if run.fold_count else f"seeds/{run.number}" if run.number else ""
        run.save(folder / part / "findings.json")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("committed")
    shutil.copytree(ROOT / "results/reference/tables", root / "results/reference/tables")
    shutil.copytree(ROOT / "results/reference/mirflickr/tables", root / "results/reference/mirflickr/tables")
    for name, count in COUNTS.items():
        wobble = WOBBLE[:count] * (0.05 if name == "corel5k_rerun" else 0.005)
        found = findings(name, count, csml_ii__single=0.33 + wobble, skl_crm__batch=0.42)
        found.first.methods["skl_crm"]["label"] = HOSTILE
        save(found, root / reference_folder(name))
    write_reference(root, PAPERS)
    return root


def test_the_tables_are_over_all_committed_runs(root):
    folder = root / "results/reference"
    claims = pd.read_csv(folder / "tables/claims.csv").set_index("id")
    assert claims.loc["ii_beats_i", "corel5k_rotated_replication_effect"] == pytest.approx(0.03)
    assert claims.loc["skl_crm_f1", "published"] == "reached" and not claims.filter(like="rerun").size
    rerun = pd.read_csv(folder / "tables/rerun.csv").set_index("id")
    assert rerun.loc["ii_beats_i", "outcome"] == "moved to or from undecided"
    assert len(pd.read_csv(folder / "corel5k_albums/fold_metrics.csv").query("method == 'mbrm'")) == 5


def test_the_article_takes_its_numbers_from_the_findings_and_keeps_text_as_text(root, tmp_path):
    results = Committed(root, PAPERS)
    source = " ".join(fill(TEMPLATE, results, authors=["A"], version="0").split())
    assert "its F1 is 0.420, where 0.42 is published" in source and re.search(
        r"II over I is \+0.030 \S+ \S+ \(confirmed\)", source
    )
    write_article(tmp_path / "article.pdf", results)
    assert 4 <= (tmp_path / "article.pdf").read_bytes().count(b"/Type/Page/") <= 7


@pytest.mark.parametrize(
    ("ours", "tolerance", "fault"),
    [(0.335, 0.05, None), (0.35, 0.05, "csml_ii single: f1 is 0.350"), (0.28, 0.2, "reversed .*, against confirmed")],
)
def test_the_check_fails_beyond_its_tolerance_or_on_a_contradicted_verdict(root, tmp_path, ours, tolerance, fault):
    found = findings(csml_ii__single=ours, skl_crm__batch=0.42)
    save(found, tmp_path)
    write_fold_metrics(tmp_path, found)
    main = runpy.run_path(str(ROOT / "scripts/check_reference.py"))["main"]
    main.__globals__.update(FOLDER=root, committed_findings=lambda name: committed_findings(name, root))
    inputs = Files([], {"metrics": tmp_path / "metrics.csv", "findings": list(tmp_path.rglob("findings.json"))})
    arguments = inputs, Files([], {"verdict": tmp_path / "check.txt"}), "corel5k_rotated", tolerance, PAPERS
    if fault:
        with pytest.raises(InputError, match=fault):
            main(*arguments)
    else:
        main(*arguments)
        assert "0 contradicted" in (text := (tmp_path / "check.txt").read_text()) and "+0.035" in text


def test_the_default_tolerance_allows_for_the_committed_runs_with_other_seeds():
    reference, tolerance = load_reference(ROOT), CONFIG["studies"]["tolerance"]
    seeds = reference["corel5k"].runs
    names = [name for name in seeds[1].figures if name.endswith((".single", ".batch"))]
    spreads = [np.ptp([run.figures[name][metric] for run in seeds]) for name in names for metric in COMPARED]
    assert tolerance / 2 < max(spreads) < tolerance
    first, second = (pd.read_csv(ROOT / reference_folder(name) / "metrics.csv") for name in ("corel5k_rotated", RERUN))
    compared, faults = departures(second, first, tolerance / 10**0.5)
    assert compared and not faults
