"""The rules that turn findings into a verdict on each claim, for each of three questions."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from scipy.special import betaincinv

from tagmetric.distances.kernels import Pair
from tagmetric.metrics.intervals import ALPHA, Effect, Interval
from tagmetric.study.analysis.claims import Claim, Comparison, parsed_claims
from tagmetric.study.analysis.findings import Findings
from tagmetric.study.analysis.published import published_value
from tagmetric.study.analysis.searches import STATEMENTS

PUBLISHED = "published"
QUESTIONS = PUBLISHED, "replication", "generalisation"
CONFIRMED, NO_EFFECT, REVERSED, UNDECIDED, NOT_RUN = "confirmed", "no effect", "reversed", "undecided", "not run"
REACHED, MISSED, MIXED = "reached", "missed", "mixed"
WORDS = (REACHED, MISSED, CONFIRMED, NO_EFFECT, REVERSED, MIXED, UNDECIDED, NOT_RUN)
_SEARCH = "skl_crm.batch"
Rule = Callable[[Interval, float], str]


def of_gain(gain: Interval, margin: float) -> str:
    if -margin < gain.low and gain.high < margin:
        return NO_EFFECT
    return CONFIRMED if gain.low > 0 else REVERSED if gain.high < 0 else UNDECIDED


def of_no_loss(gain: Interval, margin: float) -> str:
    return CONFIRMED if gain.low > -margin else REVERSED if gain.high < -margin else UNDECIDED


def of_published(ours_less_theirs: Interval, margin: float) -> str:
    return {CONFIRMED: REACHED, REVERSED: MISSED}.get(of_no_loss(ours_less_theirs, margin), UNDECIDED)


def share_beyond_half(hits: int, count: int, alpha: float) -> Interval:
    """A share less a half, with Clopper and Pearson's interval."""
    low = betaincinv(hits, count - hits + 1, alpha / 2) if hits else 0
    high = betaincinv(hits + 1, count - hits, 1 - alpha / 2) if hits < count else 1
    return Interval(hits / count - 0.5, float(low) - 0.5, float(high) - 0.5, float("nan"))


def across_data_sets(verdicts: Sequence[str]) -> str:
    given = set(verdicts) - {NOT_RUN}
    return MIXED if len(given) > 1 else next(iter(given), NOT_RUN)


class Verdict(NamedTuple):
    word: str
    evidence: str  # the comparison that decides it, or why it was not run
    interval: Interval | None = None
    survives: bool = False  # it is decided, and stays so after the correction for the number of claims
    runs: int = 0
    same_runs: int = 0  # in which tuning made the two models the same
    comparison: Comparison | None = None


class Judge:
    def __init__(self, papers: Mapping[str, Any]) -> None:
        self.claims, self.margin = parsed_claims(papers["claims"]), papers["claims"]["margin"]
        self._published, self._corrected_alpha = papers["published"], ALPHA / len(self.claims)

    def verdict(self, claim: Claim, question: str, found: Findings) -> Verdict:
        if cause := self.why_not_asked(claim, question, found):
            return Verdict(NOT_RUN, cause)
        comparisons = claim.published if question == PUBLISHED else claim.gain + claim.no_loss
        for name in [name for comparison in comparisons for name in comparison.weights] or [_SEARCH]:
            if not found.runs_with([name]):
                return Verdict(NOT_RUN, found.why_not_run(name))
        if not comparisons:
            return self._of_searches(claim, found)
        rule = of_published if question == PUBLISHED else of_gain if claim.gain else of_no_loss
        return self._least_favourable([self._of_comparison(one, rule, found) for one in comparisons], found)

    def why_not_asked(self, claim: Claim, question: str, found: Findings) -> str | None:
        benchmark = found.first.benchmark
        if question == PUBLISHED and not claim.published:
            return "the paper did not measure a figure for it"
        if question != PUBLISHED and not (claim.gain or claim.no_loss or claim.searches):
            return "it is about a published figure"
        has_figures = question != PUBLISHED or all(self._figure(one, benchmark) is not None for one in claim.published)
        if (benchmark and benchmark not in claim.benchmarks) or not has_figures:
            return "the paper claims this of other data sets"
        return "it is about larger data sets" if found.first.images < claim.min_images else None

    def _of_comparison(self, comparison: Comparison, rule: Rule, found: Findings) -> Verdict:
        weights, evidence = comparison.weights, str(comparison)
        effect: Effect
        if rule is of_published:
            figure = self._figure(comparison, found.first.benchmark) or 0
            effect = found.on_these_images(weights, comparison.metric)
            evidence += f", less the published {figure:.3g}" if figure else ""
            effect = effect._replace(value=effect.value - figure)
        else:
            effect = found.effect(weights, comparison.metric)
        runs = found.runs_with(weights)
        verdict = self._decide(effect.interval, rule, self._margin_of(comparison, found), evidence, len(runs))
        return verdict._replace(same_runs=sum(sorted(weights) in run.same for run in runs), comparison=comparison)

    def _of_searches(self, claim: Claim, found: Findings) -> Verdict:
        statement, holds = STATEMENTS[claim.searches or ""]
        searches = [run.chosen[_SEARCH]["settings"]["pairs"] for run in found.runs_with([_SEARCH])]
        hits = sum(holds(list(map(Pair.parse, pairs))) for pairs in searches)
        evidence = f"{statement} in {hits} of {len(searches)} searches; that share, less a half"
        return self._decide(partial(share_beyond_half, hits, len(searches)), of_gain, 0, evidence, len(searches))

    def _decide(
        self, interval: Callable[[float], Interval], rule: Rule, margin: float, text: str, runs: int
    ) -> Verdict:
        word, corrected = (rule(interval(alpha), margin) for alpha in (ALPHA, self._corrected_alpha))
        return Verdict(word, text, interval(ALPHA), word == corrected != UNDECIDED, runs)

    def _least_favourable(self, verdicts: list[Verdict], found: Findings) -> Verdict:
        """A claim holds only if all its comparisons do. Otherwise the least of those that do not hold decides."""

        def size(verdict: Verdict) -> float:
            assert verdict.interval and verdict.comparison
            return verdict.interval.value / self._margin_of(verdict.comparison, found)

        if failing := [verdict for verdict in verdicts if verdict.word not in (CONFIRMED, REACHED)]:
            return min([verdict for verdict in failing if verdict.word in (REVERSED, MISSED)] or failing, key=size)
        return min(verdicts, key=size)._replace(survives=all(verdict.survives for verdict in verdicts))

    def _margin_of(self, comparison: Comparison, found: Findings) -> float:
        return self.margin * (found.first.words if comparison.metric == "n_plus" else 1)

    def _figure(self, comparison: Comparison, benchmark: str | None) -> float | None:
        if comparison.figure is not None:
            return comparison.figure
        figure = 0.0
        for name, weight in comparison.weights.items():
            value = published_value(self._published, benchmark, name.partition(".")[0], comparison.metric)
            if value is None:
                return None
            figure += weight * value
        return figure
