import re
import runpy
from functools import partial

import numpy as np
import pandas as pd
import pytest

from tagmetric.study.article.writing import TEMPLATE, fill
from tagmetric.study.workflow.runs import IN_VERDICTS

from helpers import CONFIG, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert not broken


def test_the_api_page_is_that_of_the_docstrings():
    writer = runpy.run_path(ROOT / "docs/write_api_page.py")
    assert writer["PAGE"].read_text() == writer["page"](), "run `make docs`"


def test_every_finding_in_the_docs_is_that_of_the_committed_results():
    for path, text in runpy.run_path(ROOT / "docs/write_results.py")["pages"]().items():
        assert path.read_text() == text, "run `make docs`"


def test_the_committed_tables_follow_from_the_committed_findings(tmp_path):
    writer = runpy.run_path(ROOT / "docs/write_results.py")
    for path in ROOT.glob("results/reference/**/findings.json"):
        (copy := tmp_path / path.relative_to(ROOT)).parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(path.read_bytes())
    writer["write_reference"](tmp_path, writer["PAPERS"])
    tables = list(tmp_path.rglob("*.csv"))
    assert tables and all(path.read_text() == (ROOT / path.relative_to(tmp_path)).read_text() for path in tables)


@pytest.fixture(scope="module")
def results():
    writer = runpy.run_path(ROOT / "docs/write_results.py")
    return writer["Committed"](ROOT, writer["PAPERS"])


def test_every_seed_and_fold_is_committed_and_the_article_lacks_no_figure(results):
    assert {name: len(found.runs) for name, found in results.data_sets.items()} == {
        name: found.first.fold_count or (len(CONFIG["studies"]["seeds"]) if name == "corel5k" else 1)
        for name, found in results.data_sets.items()
    }
    text = fill(TEMPLATE, results, authors=["A"], version="0")
    assert re.findall(r"not run.{0,30}", text) == ["not run, because we do not have them."]


def test_what_the_prose_says_of_corel5k_without_a_number_holds(results):
    split, folds = results.data_sets["corel5k"], results.data_sets["corel5k_rotated"]
    for order in ("rescaling first", "rescaling last"):
        (row,) = results.rows("tables/gain_sources", "corel5k_rotated", order=order, change="rescale over the test set")
        assert float(row["share_value"]) > 0.5
    steps = ["crm15.single", "crm15.batch", "skl_crm_default_kernels.batch", "skl_crm.batch"]
    for found in (folds, results.data_sets["corel5k_rerun"]):
        assert np.diff([found.mean(name) for name in steps]).argmin() == 2
    assert {run.chosen["csml_ii.single"]["settings"]["neighbours"] for run in folds.runs} == {1}
    assert {run.chosen["csml_v_printed.single"]["settings"]["c"] for run in folds.runs} == {1e8}
    assert not results.rows("tables/verdicts", id="learning_helps", form="repaired", survives="True")
    assert [results.word("learning_helps", form=form) for form in ("printed", "repaired")] == ["reversed", "confirmed"]
    assert results.verdicts.tally("replication", "CSML", "printed")["confirmed"] == 1
    assert results.word("v_beats_iv", form="printed") == "confirmed"
    for method, metric, is_above in [
        ("crm15.single", "f1", True),
        ("skl_crm.batch", "precision", True),
        ("csml_v.single", "recall", True),
        ("csml_v.single", "precision", False),
    ]:
        assert (split.mean(method, metric) > float(results.published(method.split(".")[0], metric))) == is_above
    assert folds.mean("csml_iii_printed.single") == pytest.approx(folds.mean("csml_v_printed.single"), abs=0.01)

    moved = results.rows("tables/rerun", outcome="moved to or from undecided")
    assert {row["first"] for row in moved} == {"undecided"}
    assert {row["id"]: row["second"] for row in moved} == {
        "kernels_beat_defaults": "confirmed",
        "correlation_helps": "no effect",
        "v_beats_iii": "no effect",
    }

    ablation = results.rows("tables/csml_ablation")
    failing = [row for row in ablation if float(row["over_unlearned_high"]) < 0]
    assert [(row["regulariser"], row["rankings"]) for row in failing] == [("trace", "whole")] * 2
    assert all(int(row["rank"]) > 370 and row["loss"] != "precision" and float(row["c"]) == 1e8 for row in failing)
    for row in failing:
        cell = partial(results.cell, "tables/csml_ablation", loss=row["loss"])
        short = float(cell("from_short_lists_value", regulariser="trace", rankings="short"))
        anchored = float(cell("from_the_anchor_value", regulariser="anchor", rankings="whole"))
        deficit = -float(row["over_unlearned_value"])
        assert short > deficit - 0.005 and deficit / 2 < anchored < deficit
    unlearned, printed, _ = results.rows("tables/csml_whitening")
    plain, whitened = (float(printed[form]) - float(unlearned[form]) for form in ("plain", "whitened"))
    assert whitened / 2 < plain < 0
    assert float(unlearned["whitened"]) - float(unlearned["plain"]) > (plain - whitened) / 2


def test_what_the_prose_says_of_other_data_without_a_number_holds(results):
    elsewhere = ["corel5k_albums", "mirflickr", "mirflickr_tags"]
    albums, concepts, _ = (results.data_sets[name] for name in elsewhere)
    assert {results.word("skl_crm_beats_crm", name) for name in elsewhere} == {"confirmed"}
    assert results.word("learning_helps", concepts.name, "printed") == "reversed"
    claims = pd.read_csv(ROOT / "results/reference/tables/claims.csv", keep_default_na=False).set_index(["id", "form"])
    words = claims[[f"{name}_generalisation" for name in elsewhere]]
    assert (words[claims.generalisation == "mixed"] == "undecided").any(axis=1).all()
    survives = claims[claims.paper == "SKL-CRM"].filter(like="generalisation_survives")
    assert survives.sum().tolist() == [0, 1, 0] and survives.loc["two_features_give_90_percent"].any(axis=None)
    assert results.word("two_features_give_90_percent", concepts.name) == "confirmed"
    opposite = claims.replication.map({"confirmed": "reversed", "reversed": "confirmed"})
    assert [list(claims.index[words[column] == opposite]) for column in words] == [
        [("v_beats_ii", "printed"), ("v_annotates_better", "printed")],
        [
            *((f"{name}_tagprop", "") for name in ("two_features_beat", "skl_crm_beats")),
            ("skl_crm_beats_older_methods", ""),
            ("v_annotates_better", "printed"),
        ],
        [],
    ]
    assert (words.loc[["v_annotates_better", "v_retrieves_better"]].iloc[:, :2] == "confirmed").all(axis=None)
    assert all("[+" in results.gain(name, "csml_unlearned.single", "jec.single") for name in elsewhere[:2])

    assert results.word("beats_tagprop_none_promoted", albums.name) == "reversed"
    assert albums.mean("csml_v.single") > albums.mean("skl_crm.single")
    assert albums.mean("wk_ridge_15.rare_words_first") == pytest.approx(albums.mean("wk_ridge_15.best_five"), abs=0.002)
    assert results.word("skl_crm_beats_tagprop", concepts.name) == "reversed"
    assert concepts.mean("skl_crm_default_kernels.batch") < concepts.mean("skl_crm_default_kernels.single")


def test_what_the_prose_says_of_equal_terms_without_a_number_holds(results):
    def established(rule):
        return [name for name in IN_VERDICTS if "[+" in results.lead(name, rule)]

    def above_tagprops(rule):
        means = {name: results.data_sets[name].mean for name in IN_VERDICTS}
        tagprops = f"tagprop_ml.{rule}", f"tagprop_sigma_ml.{rule}"
        return [sum(mean(f"skl_crm.{rule}") > mean(rival) for rival in tagprops) for mean in means.values()]

    assert established("best_five") == ["corel5k_rotated"]
    assert not {"corel5k_albums", "mirflickr_tags"} & {*established("rare_words_first"), *established("promoted")}
    assert not any(above_tagprops("best_five")) and above_tagprops("rare_words_first")[:2] == [2, 2]
