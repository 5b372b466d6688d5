"""The verdict on each of the papers' claims."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tagmetric.distances.kernels import Pair
from tagmetric.features.catalogue import default_kernel
from tagmetric.intervals import Interval, difference_text
from tagmetric.metrics import annotation_estimates
from tagmetric.study.evaluation.cooccurrence import conditional_probabilities
from tagmetric.study.evaluation.published import comparable_value, published_value
from tagmetric.study.evaluation.results import Results

REPRODUCED, NOT_REPRODUCED, INCONCLUSIVE, NOT_RUN = "reproduced", "not reproduced", "inconclusive", "not run"
_ROUNDING = 0.005  # the papers print two decimals


class Finding(NamedTuple):
    verdict: str
    evidence: str


def verdicts(
    run: Results, claims: Mapping[str, Any], published: Mapping[str, Any], others: Sequence[Results] = ()
) -> list[dict[str, str]]:
    """A row for each claim about the run's benchmark. `others` are the runs on all data sets."""
    judge, rows = _Judge(run, published, claims["margin"], others), []
    for claim in claims["claims"]:
        if run.benchmark in claim["benchmarks"]:
            verdict, evidence = weakest([judge.finding(check) for check in claim["checks"]])
            claimed = {"paper": f"{claim['paper']}, {claim['where']}", "claim": claim["claim"], "data_set": run.name}
            rows.append(claimed | {"verdict": verdict, "evidence": evidence})
    return rows


def weakest(findings: Sequence[Finding]) -> Finding:
    """A claim holds only if all its checks do, and one that fails settles it."""
    order = [NOT_REPRODUCED, NOT_RUN, INCONCLUSIVE, REPRODUCED]
    evidence = "; ".join(dict.fromkeys(finding.evidence for finding in findings))
    return Finding(min((finding.verdict for finding in findings), key=order.index), evidence)


def beats(gain: Interval, published_gain: float | None) -> str:
    """Refuted when the interval rules out any gain, or else the gain that the paper reports."""
    if gain.low > 0:
        return REPRODUCED
    return NOT_REPRODUCED if gain.high <= max(published_gain or 0, 0) else INCONCLUSIVE


def no_gain(gain: Interval, margin: float) -> str:
    return REPRODUCED if gain.high < margin else NOT_REPRODUCED if gain.low > 0 else INCONCLUSIVE


def reaches(measured: Interval, target: float) -> str:
    least = target - _ROUNDING
    return REPRODUCED if measured.value >= least else NOT_REPRODUCED if measured.high < least else INCONCLUSIVE


class _Judge:
    def __init__(self, run: Results, published: Mapping[str, Any], margin: float, others: Sequence[Results]) -> None:
        self.run, self.published, self.margin, self.others = run, published, margin, others

    def finding(self, check: Mapping[str, Any]) -> Finding:
        (kind, subject), *_ = check.items()
        if kind == "conditional":
            return self._conditional(*subject)
        names = ["skl_crm.batch"] if kind == "alignment" else [subject] if kind == "reaches" else subject
        runs = [tuple(name.split(".")) for name in names]
        if missing := [method for method, protocol in runs if not self.run.ran(method, protocol)]:
            return Finding(NOT_RUN, f"{missing[0]}: {self.run.why_not_run(missing[0])}")
        if kind == "alignment":
            return self._alignment(subject)
        if kind == "curve":
            return self._curve(*runs)
        metric = check.get("metric", "f1")
        if kind == "reaches":
            return self._reaches(runs[0], metric, check.get("of", runs[0][0]))

        ours, theirs = (self.run.estimate(method, protocol, metric) for method, protocol in runs)
        gain = self.run.interval(ours.minus(theirs.times(share := check.get("share", 1))))
        evidence = (
            f"{metric} of {names[0]} less {f'{share} x ' if share != 1 else ''}{names[1]}: {difference_text(gain)}"
        )
        if kind == "no_gain":
            return Finding(no_gain(gain, self.margin), evidence)
        first, second = (
            comparable_value(self.published, self.run.benchmark, method, protocol, metric) for method, protocol in runs
        )
        if first is None or second is None:
            return Finding(beats(gain, None), evidence)
        return Finding(beats(gain, first - second), f"{evidence} (published {first - second:+.3f})")

    def _reaches(self, run: tuple[str, ...], metric: str, of: str) -> Finding:
        target = published_value(self.published, self.run.benchmark, of, metric)
        assert target is not None, f"published.yaml has no {metric} for {of}"
        measured = self.run.interval(self.run.estimate(run[0], run[1], metric))
        value, low, high = (f"{number:.{0 if metric == 'n_plus' else 3}f}" for number in measured[:3])
        return Finding(
            reaches(measured, target), f"{metric} of {'.'.join(run)}: {value} [{low}, {high}] (published {target:.3g})"
        )

    def _curve(self, *runs: tuple[str, ...]) -> Finding:
        gains = {}
        for count in range(2, 11):
            ours, theirs = (
                annotation_estimates(self.run.counts(method, protocol, count))["f1"] for method, protocol in runs
            )
            gains[count] = self.run.interval(ours.minus(theirs))
        count = min(gains, key=lambda count: gains[count].low)
        verdict = weakest([Finding(beats(gain, None), "") for gain in gains.values()]).verdict
        return Finding(verdict, f"weakest f1 gain, with {count} words: {difference_text(gains[count])}")

    def _alignment(self, question: str) -> Finding:
        pairs = _chosen_pairs(self.run)
        if question == "differs_elsewhere":
            elsewhere = [
                run for run in self.others if run.benchmark not in (None, self.run.benchmark) and run.ran("skl_crm")
            ]
            if not elsewhere:
                return Finding(
                    NOT_RUN, "it needs SKL-CRM on two benchmarks, and is decided in the report over all data sets"
                )
            same = [a == b for run in elsewhere for a in _chosen_pairs(run) for b in pairs if a.feature == b.feature]
            holds, evidence = (
                sum(same) <= len(same) / 2,
                f"{sum(same)} of {len(same)} features also chosen elsewhere have the same kernel",
            )
        elif question == "shapes_fall":
            shapes = [pair.kernel.parameter for pair in pairs if pair.kernel.family == "gg"]
            half = len(shapes) // 2
            holds, evidence = (
                half > 0 and sum(shapes[-half:]) < sum(shapes[:half]),
                f"shapes in the order added: {shapes}",
            )
        elif question == "no_default":
            defaults = [str(pair) for pair in pairs if str(pair.kernel) == default_kernel(pair.feature)]
            holds, evidence = (
                not defaults,
                f"default kernels among the {len(pairs)} chosen: {', '.join(defaults) or 'none'}",
            )
        elif question == "mostly_adaptive":
            adaptive = sum(pair.kernel.is_adaptive for pair in pairs)
            holds, evidence = (
                adaptive > len(pairs) / 2,
                f"{adaptive} of the {len(pairs)} chosen kernels are data-adaptive",
            )
        else:
            holds, evidence = len(pairs) <= 9, f"{len(pairs)} features chosen (published: 3 to 9)"
        return Finding(REPRODUCED if holds else NOT_REPRODUCED, evidence)

    def _conditional(self, given: str, word: str) -> Finding:
        images, paper = self.run.collection, self.published["cooccurrence"]
        if not np.isin([given, word], images.words).all():
            return Finding(NOT_RUN, f"the vocabulary lacks {given} or {word}")
        columns = [images.words.tolist().index(name) for name in (given, word)]
        measured = conditional_probabilities(images.labels[:, columns])[0, 1]
        printed = paper["rows"][paper["words"].index(given)][paper["words"].index(word)] / 100
        verdict = REPRODUCED if abs(measured - printed) <= _ROUNDING else NOT_REPRODUCED
        return Finding(verdict, f"P({word} | {given}) is {measured:.2f} (published {printed:.2f})")


def _chosen_pairs(run: Results) -> list[Pair]:
    return [Pair.parse(text) for text in run.chosen("skl_crm", "batch")["pairs"]]
