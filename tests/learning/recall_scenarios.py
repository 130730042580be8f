"""Ways to mislead an audit of recall, each run with the truth just past what it would certify."""

import numpy as np

from rowcall.domain.looks import agreed
from rowcall.learning.audit.target import recall_of
from tests.learning.audit_rig import Project

SOUGHT = 1


def search_with(rng, rows=1_500, plain=60, hidden=0, **options):
    """The model ranks `plain` rows of the class high, more or less, and `hidden` ones last."""
    truth = (rng.permutation(rows) < plain + hidden).astype(int)
    scores = rng.normal(size=rows) + 2.8 * truth
    scores[rng.permutation(np.flatnonzero(truth))[:hidden]] -= 4
    chances = 1 / (1 + np.exp(7 - 2.8 * scores))
    seed = int(rng.integers(2**32))
    return Project(truth, np.zeros(rows, int), chances, seed=seed, sought=SOUGHT, **options)


def missed_rows(project):
    """Those that people would put in the class, if they were asked."""
    rows = np.flatnonzero(project.truth[: project.size] == SOUGHT)
    return np.setdiff1d(rows, list(project.answers))


def found_count(project, rows=None):
    return len(project.known().within(rows or range(project.size)).found(SOUGHT))


def true_recall(project):
    found = found_count(project)
    return found / (found + len(missed_rows(project)))


def _overstates(claimed, project):
    """Of an outlook or a certificate."""
    return claimed.recall_at_least > recall_of(claimed.found, len(missed_rows(project)))


def _is_of_the_class(project):
    return project.truth[project.outcome.ask] == SOUGHT


def in_order(project, rng):
    project.answer(project.outcome.ask)


def skipping_the_class(project, rng):
    ask, is_of_the_class = project.outcome.ask, _is_of_the_class(project)
    project.answer([*ask[~is_of_the_class], *ask[is_of_the_class][::3]])
    project.skipped.update(ask[is_of_the_class].tolist())


def delaying_the_class(project, rng):
    ask, is_of_the_class = project.outcome.ask, _is_of_the_class(project)
    late = ask[is_of_the_class]
    project.answer([*ask[~is_of_the_class], *late[: max(1, len(late) // 2)]])


def finding_elsewhere(project, rng):
    in_order(project, rng)
    project.answer(rng.permutation(missed_rows(project))[:1])
    project.answer(rng.choice(np.flatnonzero(project.truth != SOUGHT), 20, replace=False))


def restarting_when_behind(project, rng):
    if _is_of_the_class(project).sum() > 2:
        project.void_audit()
        project.ask_for_audit()
    in_order(project, rng)


def stopping_when_ahead(project, rng):
    """A stop states the best bound so far, and so must hold whenever the owner takes it."""
    in_order(project, rng)
    stopped = project.advance(stopped_rows=project.size).certificate
    project.advance(stopped_rows=0)
    return _overstates(stopped, project)


def the_likeliest(project, rng, rows=None):
    rows = np.array(rows or range(project.size))
    project.answer(rows[np.argsort(-project.doubt[rows])][: len(rows) // 12])


def a_file_that_lacks_them(project, rng):
    project.from_file = dict(enumerate((project.doubt > 0.5).astype(int)))
    project.rules.append((np.flatnonzero(project.doubt < 0.001), 0))
    the_likeliest(project, rng)


def truth_by_second_look(project, rng):
    """Of the class is then what people would put there in this audit, slips and looks included."""
    the_likeliest(project, rng)
    project.advance()
    frozen, first = project.frozen(), project.opinions[0]
    is_looked_at = (first == SOUGHT) & frozen.is_sure[frozen.grades]
    project.truth = np.where(is_looked_at, list(map(agreed, project.opinions.T.tolist())), first)


def a_finished_first_batch(project, rng):
    whole, first = project.size, project.size // 2
    project.resize(first)
    project.answer(range(first))
    assert project.finish().certificate
    project.resize(whole)
    the_likeliest(project, rng, range(first, whole))
    project.ask_for_audit()
    return range(first, whole)


HIDDEN = {"hidden": 30}
SCENARIOS = {
    "the class follows the ranking": (the_likeliest, in_order, {}),
    "a group that looks like the other rows": (the_likeliest, in_order, HIDDEN),
    "two such rows among a few": (the_likeliest, in_order, {"rows": 600, "plain": 12, "hidden": 2}),
    "5% slips, with such a group": (truth_by_second_look, in_order, HIDDEN | {"slips": 0.05}),
    "rows of the class are skipped": (the_likeliest, skipping_the_class, HIDDEN),
    "rows of the class are answered late": (the_likeliest, delaying_the_class, HIDDEN),
    "rows are found outside the queue": (the_likeliest, finding_elsewhere, HIDDEN),
    "a file and a rule deny the group": (a_file_that_lacks_them, in_order, HIDDEN),
    "the owner restarts": (the_likeliest, restarting_when_behind, HIDDEN),
    "the owner stops and goes on": (the_likeliest, stopping_when_ahead, HIDDEN),
    "a hidden group in a second batch": (a_finished_first_batch, in_order, {"hidden": 60}),
}
JOINT = "the whole of three batches"
NAMES = [*SCENARIOS, JOINT]


def is_fooled(scenario: str, seed: int) -> bool:
    """Whether a run gets a false certificate."""
    rng = np.random.default_rng([seed, NAMES.index(scenario), SOUGHT])
    if scenario == JOINT:
        return _overstates_the_whole(rng)
    return _certifies_too_much(*SCENARIOS[scenario], rng)


def _certifies_too_much(prepare, act, options, rng, rounds=8):
    """Before each round the target moves to allow one missed row fewer than there truly are.

    A bound that is shown too high counts too, since a stop would certify it.
    """
    project = search_with(rng, **{"queue": 100, "requested": True} | options)
    batch = prepare(project, rng) or range(project.size)
    for _ in range(rounds):
        missed = int((missed_rows(project) >= batch.start).sum())
        if not missed or not (found := found_count(project, batch)):
            break
        outcome = project.advance(target_recall=found / (found + missed - 0.5))
        if outcome.state.audits and outcome.state.audits[-1].number in outcome.certificates:
            return True
        if _overstates(outcome.outlook, project) or act(project, rng):
            return True
    return False


def _overstates_the_whole(rng):
    """The target is low, so the certificate states the best bound that the draws support."""
    project = search_with(rng, hidden=30, queue=70, target_recall=0.5)
    for batch in (range(700), range(700, 1_100), range(1_100, 1_500)):
        project.resize(batch.stop)
        the_likeliest(project, rng, batch)
        project.ask_for_audit()
        project.finish()
    return _overstates(project.outcome.certificate, project)
