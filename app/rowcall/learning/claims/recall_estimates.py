"""How many of the class's rows a batch still holds, and what its proof would cost."""

from dataclasses import replace

from rowcall.domain.audit import Outlook
from rowcall.learning.arrays import Floats
from rowcall.learning.audit.batches import next_attempt
from rowcall.learning.audit.calibration import ErrorCounts
from rowcall.learning.audit.evidence import SKIPPED, Evidence
from rowcall.learning.audit.forecast import Unasked
from rowcall.learning.audit.outlook import with_answers_left
from rowcall.learning.audit.prospects import SHORTEST_TRIAL, Prospects
from rowcall.learning.audit.ranges import ErrorRates, Range
from rowcall.learning.audit.scores import per_stratum
from rowcall.learning.audit.search_yield import stratum_sizes, yield_rates
from rowcall.learning.audit.target import Target, recall_target
from rowcall.learning.claims.base import Forecast, Readiness
from rowcall.learning.state import Round

FEWEST_ANSWERS = 40
"""From the first find on. Fewer do not show how fast the finds thin out."""
SHORTEST_SEARCH = 100
"""The same, before an audit starts by itself. A pause may only lie between two kinds of row."""
INSURANCE = 0.12
"""The search's fruitless answers must reach this share of the audit's. They may turn up a second
kind of row, which the curve cannot foresee and which would cost an audit its first attempt."""
LEAST_LEFT = 0.1
"""The share of the rows that the draws point to which a follow-up is taken to miss."""


def before_audit(now: Round, batch: range, target: Target, sought: int) -> Readiness:
    known = now.known.within(batch)
    found, is_find = len(known.found(sought)), now.searched(batch).labels == sought
    counts = stratum_sizes(len(known.open_rows(len(batch))))
    unasked = Unasked(
        counts, yield_rates(is_find, found, counts), target.allowance - len(known.skipped)
    )
    is_blocked = unasked.allowance < 0
    is_exhausted = not is_blocked and unasked.exhaustive_length == 0
    outlook = Outlook(found=found)
    since_first = len(is_find) - (int(is_find.argmax()) if is_find.any() else 0)
    # With no example the ranking means nothing, and an audit would take nearly every row anyway.
    if since_first < FEWEST_ANSWERS or not len(now.known.found(sought)):
        return Readiness(outlook, unasked.rates, is_exhausted, is_blocked, is_due=False)
    attempt, labels = next_attempt(now.audits.values(), batch), len(now.known.trusted)
    cases = [_for_forecasts(case, target, found) for case in unasked.cases]
    costs = [
        (each.audit_length(attempt), each.cost_with_training(attempt, labels)) for each in cases
    ]
    outlook.estimated_missing = unasked.errors.likely
    outlook = with_answers_left(outlook, Range(*map(min, costs)), unasked)
    _, (at_once, later), _ = costs
    is_long = since_first >= max(SHORTEST_SEARCH, is_find.sum() + INSURANCE * at_once)
    is_due = bool(is_long and at_once < later)
    return Readiness(outlook, unasked.rates, is_exhausted, is_blocked, is_due)


def in_audit(
    now: Round, batch: range, evidence: Evidence, target: Target, is_proved: bool
) -> Forecast:
    frozen, found, searched = evidence.frozen, len(evidence.found), now.searched(batch)
    is_find = searched.labels[frozen.places[searched.rows] < 0] == now.task.sought
    is_answered = evidence.given != SKIPPED
    drawn = frozen.grades[evidence.drawn[is_answered]]
    draws = ErrorCounts(per_stratum(drawn), per_stratum(drawn[evidence.draws.wrong[is_answered]]))
    unasked = evidence.unasked(
        yield_rates(is_find, found, frozen.grade_counts, draws), target.allowance
    )
    ahead = evidence.found[frozen.places[evidence.found] >= len(evidence.draws)]
    unasked = _for_forecasts(_without(unasked, len(ahead)), target, found)
    capital = evidence.capital(max(target.allowance, evidence.written_off))
    capital = replace(capital, ahead=per_stratum(frozen.grades[ahead]))
    prospects = Prospects(
        unasked,
        frozen.grade_weights,
        capital,
        len(evidence.draws),
        evidence.attempt,
        len(now.known.trusted),
    )
    outlook = Outlook(
        found=found, estimated_missing=unasked.errors.likely, audited_rows=evidence.audited_rows
    )
    left = Range(0, 0, 0) if is_proved else prospects.answers_left
    has_news = evidence.corrected > 0 and len(evidence.draws) >= SHORTEST_TRIAL
    is_cheaper = not is_proved and has_news and prospects.is_dearer_than_restart
    return Forecast(with_answers_left(outlook, left, unasked), is_cheaper)


def _for_forecasts(unasked: Unasked, target: Target, found: int) -> Unasked:
    """With the allowance that further finds will bring. The rates hold what learning will."""
    allowance = unasked.allowance
    if target.share:
        later = recall_target(target.share, found + int(target.share * unasked.errors.likely))
        allowance += later.allowance - target.allowance
    return replace(unasked, allowance=max(allowance, 0), is_trainable=False)


def _without(unasked: Unasked, found: int) -> Unasked:
    """The draws also speak for the rows that a follow-up has found since."""

    def left(rates: Floats) -> Floats:
        return rates * max(1 - found / (float(unasked.counts @ rates) + 1e-9), LEAST_LEFT)

    return replace(unasked, rates=ErrorRates(*map(left, unasked.rates)))
