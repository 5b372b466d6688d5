"""Findings with invented figures."""

import numpy as np

from tagmetric.study.analysis.findings import Findings, RunFindings
from tagmetric.study.analysis.verdicts import Judge
from tagmetric.study.workflow.plan import Plan
from tagmetric.study.workflow.reports import Reports

from helpers import CONFIG

PAPERS = Reports(Plan(CONFIG)).papers
JUDGE = Judge(PAPERS)
COMPARISONS = [one for claim in JUDGE.claims for one in claim.published + claim.gain + claim.no_loss]
NAMES = sorted({name for one in COMPARISONS for name in one.weights})
METRICS = {one.metric for one in COMPARISONS} | {"image_f1", "map_truncated"}
ADAPTIVE, DEFAULT = ["Hsv gg:0.7", "Rgb gg:0.1"], ["Hsv gg:1", "Rgb gg:1"]
UNREMARKABLE = {"validation_f1": 0.3, "at_edge": []}
WOBBLE = np.array([1, -1] * 5)


def findings(name="corel5k_rotated", count=10, searches=(), same=(), seeded=(), sampling_error=0.0, **figures):
    """Every figure is 0.3, unless it is given for each run, as `skl_crm__batch`."""
    given = {key.replace("__", "."): np.broadcast_to(values, count) for key, values in figures.items()}
    covariances = [[0] * row + [sampling_error**2] for row in range(len(NAMES))]
    about = Reports(Plan(CONFIG)).findings_settings(name)["run"] | {
        "images": 5000,
        "words": 260,
        "top": 3,
        "commit": "",
    }
    runs = [
        RunFindings(
            **about | {"number": number},
            figures={key: dict.fromkeys(METRICS, given[key][number] if key in given else 0.3) for key in NAMES},
            chosen=dict.fromkeys(
                NAMES, {"settings": {"pairs": searches[number] if searches else DEFAULT}} | UNREMARKABLE
            ),
            same=list(same),
            sampling={metric: {"names": NAMES, "covariances": covariances, "freedom": 499} for metric in METRICS},
        )
        for number in range(count)
    ]
    return Findings(runs, seeded)
