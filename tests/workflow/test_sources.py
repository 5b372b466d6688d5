"""Every layout from a loopback download to its tables, and what happens when one cannot be had."""

import hashlib
import shutil

import pandas as pd
import pytest

import stand_ins
from helpers import CONFIG, Workflow
from layouts import DATA, eccv_members, esp_split, mulan_members

FILES = {name: source["file"] for name, source in CONFIG["sources"].items()}


@pytest.fixture
def workflow(server, tmp_path):
    (tmp_path / "esp_data.mat").write_bytes(esp_split())
    archives = {
        "iaprtc12_inria": stand_ins.inria_members("iaprtc12", DATA),
        "iaprtc12_images": stand_ins.iaprtc12_members(DATA, (48, 32)),
        "espgame_images": stand_ins.espgame_members(tmp_path / "esp_data.mat", (48, 32)),
        "eccv2002": eccv_members(),
    }
    server.files = dict(mulan_members()) | {"esp_data.mat": esp_split()}
    server.files |= {
        FILES[name]: stand_ins.write_archive(tmp_path / FILES[name], members).read_bytes()
        for name, members in archives.items()
    }
    sources = {name: {"urls": [f"{server.url}/cut/{file}"], "sha256": None} for name, file in FILES.items()}
    collections = {name: {"expect": {"train": 50, "test": 10, "words": 12}} for name in CONFIG["collections"]}
    return Workflow(
        tmp_path / "run", {"sources": sources, "collections": collections, "methods": ["crm15", "crm_regions", "cmrm"]}
    )


def test_a_missing_source_fails_alone_and_the_others_get_their_reports(workflow, server):
    datasets = {"datasets": ["corel5k_inria", "iaprtc12_inria", "corel5k_regions", "corel5k_blobs", "corel30k"]}
    output = workflow.run(overlay=datasets, succeeds=False)
    for part in (
        f"{server.url}/cut/corel5k.20091111.tar.bz2: HTTP 404",
        "$TAGMETRIC_DATA/corel5k_inria/",
        "leave corel5k_inria out",
        "corel30k has no public source",
    ):
        assert part in output and part in (workflow.folder / "results/report.html").read_text()
    assert "Traceback" not in output
    assert f"download_source.{FILES['corel5k_inria']}" in workflow.pending("results/report.html", overlay=datasets)
    assert sorted(path.parent.name for path in workflow.folder.glob("results/*/report.html")) == [
        "corel5k_blobs",
        "corel5k_regions",
        "iaprtc12_inria",
    ]
    table = pd.read_csv(workflow.folder / "results/tables/skl_crm_table1.csv").query("source == 'measured'")
    assert set(zip(table["data_set"], table["method"], strict=True)) == {
        ("corel5k_regions", "CRM on regions"),
        ("iaprtc12_inria", "CRM, 15 features"),
    }


def test_the_image_archives(workflow):
    targets = [f"results/{name}/metrics.csv" for name in ("iaprtc12", "espgame")]
    workflow.run(*targets, overlay={"methods": ["mbrm"]})
    assert all(pd.read_csv(workflow.folder / target)["method"].tolist() == ["mbrm"] * 2 for target in targets)


def test_a_digest_is_recorded_on_first_use_and_a_rerun_does_not_download_again(workflow, server):
    target = f"resources/downloads/{FILES['eccv2002']}"
    workflow.run(target)
    requests = len(server.requests)
    workflow.run(target, "--force")
    assert len(server.requests) == requests
    fetching = {"downloads": {"timeout": 99, "retries": 9}, "sources": {"eccv2002": {"urls": [server.url]}}}
    assert not workflow.pending(target, overlay=fetching)
    assert workflow.pending(target, overlay={"sources": {"eccv2002": {"sha256": "a" * 64}}})
    (workflow.folder / "resources/downloads/kept" / FILES["eccv2002"]).unlink()
    server.files[FILES["eccv2002"]] += b"changed"
    assert "but should be" in workflow.run(target, "--force", succeeds=False)


def test_a_cut_archive_that_was_kept_and_recorded_is_replaced(workflow, server):
    file = FILES["eccv2002"]
    (kept := workflow.folder / "resources/downloads/kept").mkdir(parents=True)
    (kept / file).write_bytes(cut := server.files[file][:-20])
    (kept / f"{file}.sha256").write_text(hashlib.sha256(cut).hexdigest())
    workflow.run(f"resources/downloads/{file}")
    assert (kept.parent / file).read_bytes() == server.files[file]
    assert (kept / f"{file}.sha256").read_text().strip() == hashlib.sha256(server.files[file]).hexdigest()


def test_a_file_that_may_be_cut_is_neither_recorded_nor_kept(workflow, server):
    file = FILES["mulan_test"]
    workflow.config["sources"]["mulan_test"]["urls"] = [f"{server.url}/unsized-whole/{file}"]
    assert "it may be cut" in workflow.run(f"resources/downloads/{file}")
    assert (workflow.folder / "resources/downloads" / file).read_bytes() == server.files[file]
    assert not list(workflow.folder.glob("resources/downloads/kept/*"))


def test_a_local_archive_is_used_checked_and_left_alone(workflow, server, tmp_path):
    (local := tmp_path / "data/corel5k_regions").mkdir(parents=True)
    shutil.copy(tmp_path / FILES["eccv2002"], local)
    workflow.environment["TAGMETRIC_DATA"] = str(tmp_path / "data")
    target, wrong = "results/corel5k_regions/work/collection.npz", {"expect": {"train": 4500}}
    assert "found 50 training images, but the data set has 4,500" in workflow.run(
        target, overlay={"collections": {"corel5k_regions": wrong}}, succeeds=False
    )
    assert "not the published ones" in workflow.run(
        target, overlay={"sources": {"eccv2002": {"members_digest": "a" * 64}}}, succeeds=False
    )
    assert not server.requests and [path.name for path in local.iterdir()] == [FILES["eccv2002"]]
