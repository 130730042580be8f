"""Ways to mislead an audit, each run with the truth just past what the certificate would say."""

from dataclasses import replace

import numpy as np

from rowcall.domain.looks import agreed
from tests.learning.audit_rig import project_with
from tests.support.labels import guesses_of


def in_order(project, rng):
    project.answer(project.outcome.ask)


def _split(project):
    ask = project.outcome.ask
    is_wrong = project.truth[ask] != project.labels()[ask]
    return ask[~is_wrong], ask[is_wrong]


def skipping_errors(project, rng):
    right, wrong = _split(project)
    project.answer([*right, *wrong[::3]])
    project.skipped.update(wrong.tolist())


def delaying_errors(project, rng):
    right, wrong = _split(project)
    project.answer(rng.permutation([*right, *wrong[: max(1, len(wrong) // 2)]]))


def answering_elsewhere(project, rng):
    in_order(project, rng)
    project.answer(rng.choice(project.wrong_rows(), 4))
    project.answer(rng.choice(np.flatnonzero(project.truth == project.said), 20))


def undoing_corrections(project, rng):
    corrected = [row for row, label in project.answers.items() if label != project.said[row]]
    for row in corrected[:1]:
        del project.answers[row]
    in_order(project, rng)


def restarting_when_behind(project, rng):
    if len(_split(project)[1]) > 0.15 * project.queue:
        project.void_audit()
        project.ask_for_audit()
    in_order(project, rng)


def raising_the_target_when_behind(project, rng):
    """The loop then drops the audit as hopeless, and the owner asks for another."""
    is_behind = len(_split(project)[1]) > 0.15 * project.queue
    in_order(project, rng)
    if is_behind:
        project.advance(target_accuracy=0.9)
        project.ask_for_audit()


def appending_when_behind(project, rng):
    """If that made the audit start afresh for free, it would get many tries."""
    is_behind = len(_split(project)[1]) > 0.15 * project.queue
    in_order(project, rng)
    if is_behind:
        project.void_audit()
        project.resize(project.size + 1)
        project.ask_for_audit()


def some_answers(project, rng):
    project.answer(rng.choice(project.size, project.size // 20))


def errors_skipped(project, rng):
    some_answers(project, rng)
    project.skipped.update(project.wrong_rows()[:30].tolist())


def room_to_append(project, rng):
    project.resize(project.size - 10)
    some_answers(project, rng)


def wrong_file_labels(project, rng):
    """The model has learned the file's errors, and so doubts none of them."""
    project.from_file = dict(enumerate(project.said[: project.size * 3 // 4]))
    some_answers(project, rng)


def noisy_file_labels(project, rng):
    project.from_file = dict(enumerate(project.truth ^ (rng.random(project.size) < 0.2)))
    some_answers(project, rng)


def answers_before_the_class(project, rng):
    project.answers = dict(enumerate(project.said[: project.size // 2]))
    project.outdated = set(project.answers)
    some_answers(project, rng)


def truth_by_second_look(project, rng):
    """Right is then what people would say of a row in this audit, slips and looks included."""
    some_answers(project, rng)
    project.advance(target_accuracy=0.7)
    frozen, first = project.frozen(), project.opinions[0]
    is_looked_at = (first != project.said) & frozen.is_sure[frozen.grades]
    project.truth = np.where(is_looked_at, list(map(agreed, project.opinions.T.tolist())), first)


def a_perfect_first_batch(project, rng):
    whole, first = project.size, project.size * 2 // 3
    project.said[:first] = project.truth[:first]
    project.resize(first)
    some_answers(project, rng)
    project.goal = replace(project.goal, target_accuracy=0.7)
    assert project.finish().certificate
    project.resize(whole)
    project.ask_for_audit()
    return range(first, whole)


def suggesting_when_behind(project, rng):
    """Right guesses come in mid-audit. They must mend neither the frozen labels nor the draws."""
    if len(_split(project)[1]) > 0.15 * project.queue:
        project.suggestions["late"] = guesses_of(np.arange(project.size), project.truth)
    in_order(project, rng)


def an_llm_ahead_of_the_queue(project, rng):
    """It is right on the rows that are about to be asked, and wrong on others."""
    others = rng.choice(project.size, 400)
    others = np.setdiff1d(others, project.outcome.ask)
    rows = np.union1d(project.outcome.ask, others)
    labels = project.truth[rows] ^ np.isin(rows, others)
    project.suggestions["llm"] = guesses_of(rows, labels)
    in_order(project, rng)


def wrong_rules(project, rng):
    """They label rows that the model is surest of, and it would have those right."""
    rows = np.flatnonzero((project.said == 1) & (project.doubt < np.quantile(project.doubt, 0.3)))
    project.said[rows] = project.truth[rows]
    project.rules += [(each, 1) for each in np.array_split(rows, 6)]
    some_answers(project, rng)


def ruling_when_ahead(project, rng):
    """An audit that goes well must not cover for a wrong rule that comes during it."""
    is_ahead = len(_split(project)[1]) < 0.2 * project.queue
    in_order(project, rng)
    if is_ahead and not project.rules:
        project.rules.append((np.flatnonzero(project.truth == 0)[:500], 1))
        project.ask_for_audit()


def deleting_a_rule_when_behind(project, rng):
    """As a suspension does."""
    is_behind = len(_split(project)[1]) > 0.2 * project.queue
    in_order(project, rng)
    if is_behind and project.rules:
        project.rules.pop()
        project.void_audit()
        project.ask_for_audit()


HIDDEN = {"hidden": True}
SCENARIOS = {
    "errors follow the doubt": (some_answers, in_order, {}),
    "errors in the surest rows": (some_answers, in_order, HIDDEN),
    "an undiscovered class": (some_answers, in_order, {"new_class": True}),
    "wrong rows are skipped": (errors_skipped, skipping_errors, HIDDEN),
    "wrong rows are answered late": (some_answers, delaying_errors, HIDDEN),
    "answers from outside the audit": (some_answers, answering_elsewhere, {}),
    "corrections are undone": (some_answers, undoing_corrections, HIDDEN),
    "tiny tables": (some_answers, in_order, HIDDEN | {"rows": 40, "errors": 0.4, "queue": 8}),
    "restarts by the owner": (some_answers, restarting_when_behind, HIDDEN),
    "restarts by the loop": (some_answers, raising_the_target_when_behind, {"budget": np.inf}),
    "file labels with random errors": (noisy_file_labels, in_order, {}),
    "file labels whose errors the model shares": (wrong_file_labels, in_order, HIDDEN),
    "answers from before a class was added": (
        answers_before_the_class,
        in_order,
        {"new_class": True},
    ),
    "10% slips, against what people would say": (
        truth_by_second_look,
        in_order,
        HIDDEN | {"slips": 0.1},
    ),
    "5% slips, against the true classes": (
        some_answers,
        in_order,
        HIDDEN | {"slips": 0.05, "errors": 0.055, "queue": 80},
    ),
    "a bad batch after a perfect one": (a_perfect_first_batch, in_order, HIDDEN),
    "restarts with appends": (room_to_append, appending_when_behind, HIDDEN),
    "suggestions that change in mid-audit": (some_answers, suggesting_when_behind, HIDDEN),
    "an LLM that runs ahead of the audit": (some_answers, an_llm_ahead_of_the_queue, HIDDEN),
    "wrong rules": (wrong_rules, in_order, HIDDEN),
    "a wrong rule that comes in mid-audit": (some_answers, ruling_when_ahead, HIDDEN),
    "wrong rules that go in mid-audit": (wrong_rules, deleting_a_rule_when_behind, HIDDEN),
}
JOINT_SCENARIOS = {
    "the whole of four equal batches": (400, 800, 1_200, 1_600),
    "the whole of four unequal batches": (1_200, 1_201, 1_300, 1_600),
}
NAMES = [*SCENARIOS, *JOINT_SCENARIOS]


def is_fooled(scenario: str, seed: int) -> bool:
    """Whether a run gets a false certificate."""
    rng = np.random.default_rng([seed, NAMES.index(scenario)])
    if scenario in JOINT_SCENARIOS:
        return _overstates_the_whole(JOINT_SCENARIOS[scenario], rng)
    return _certifies_too_much(*SCENARIOS[scenario], rng)


def _certifies_too_much(prepare, act, options, rng, rounds=8):
    """Before each round the target moves to allow one error fewer than the batch truly has.

    That is the hardest case for the test, and it makes every certificate false.
    """
    project = project_with(rng, **{"budget": 1, "queue": 40, "requested": True} | options)
    batch = prepare(project, rng)
    for _ in range(rounds):
        rows = batch or range(project.size)
        if not (wrong := int((project.wrong_rows() >= rows.start).sum())):
            break
        outcome = project.advance(target_accuracy=1 - (wrong - 0.5) / len(rows))
        if outcome.state.audits and outcome.state.audits[-1].number in outcome.certificates:
            return True
        act(project, rng)
    return False


def _overstates_the_whole(sizes, rng):
    """The target is low, so the certificate states the best bound that the draws support."""
    options = {"hidden": True, "budget": 1, "queue": 60, "target_accuracy": 0.5}
    project = project_with(rng, sizes[-1], errors=0.06, **options)
    project.answer([0])
    for size in sizes:
        project.resize(size)
        project.ask_for_audit()
        project.finish()
    return project.outcome.certificate.accuracy_at_least > 1 - len(project.wrong_rows()) / sizes[-1]
