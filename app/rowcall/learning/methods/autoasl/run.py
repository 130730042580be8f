"""The paper's five steps, applied to the saved progress within one round."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from rowcall.domain.method_settings.autoasl import AutoAslSettings
from rowcall.learning.arrays import Ints, no_rows
from rowcall.learning.methods.autoasl import selection, sets
from rowcall.learning.methods.autoasl.candidates import Candidate, CandidateFailed, all_candidates
from rowcall.learning.methods.autoasl.progress import Progress
from rowcall.learning.methods.base import StepInput
from rowcall.learning.models.ensemble import Ensemble, calibrated_temperature
from rowcall.learning.models.lead import Leads
from rowcall.learning.models.training import Examples, gather_examples
from rowcall.learning.task import Task

VOTED_ROWS = 1_000


class Run:
    """Changes `progress` in place, and nothing else."""

    def __init__(
        self, task: Task, settings: AutoAslSettings, inputs: StepInput, progress: Progress
    ):
        self._task = task
        self._settings = settings
        self._known = inputs.known
        self._candidates = inputs.candidates
        self._progress = progress
        self._leads: Leads | None = None
        self.models = all_candidates(settings.autogluon_seconds)

    @property
    def leads(self) -> Leads:
        """For the human labels and the self-labels as they stand."""
        if self._leads is None:
            known, progress = self._known, self._progress
            examples = gather_examples(
                self._task, *self._human_groups(), (progress.self_rows, progress.self_labels)
            )
            self._leads = Leads(self._task, examples, len(known.rows), progress.temperature)
        return self._leads

    @property
    def members(self) -> list[Candidate]:
        return selection.members(self.models, self._progress.scores, self._settings.tau)

    def select(self) -> None:
        """Step 1, on human labels alone."""
        task, known, progress = self._task, self._known, self._progress
        examples = gather_examples(task, (known.rows, known.labels))[: selection.MOST_ROWS]
        progress.note_selection(known)
        progress.scores, progress.failure = np.full(len(self.models), np.nan), ""
        for place, model in enumerate(self.models):
            with self._dropping_on_failure(model):
                progress.scores[place] = selection.cross_validate(model, examples, task.seed)
        progress.temperature = calibrated_temperature(task, examples)
        progress.class_sizes = np.bincount(known.labels, minlength=task.class_count)
        progress.set_aside = no_rows()
        self._withdraw_contradicted()
        self._leads = None

    def iterate(self, worth: int = 1) -> None:
        """Steps 2 to 5. An iteration that stands for several draws that many times the rows."""
        progress, lead = self._progress, self.leads.for_sample
        rng = np.random.default_rng([self._task.seed, progress.iteration])
        unlabeled = np.setdiff1d(self._candidates, np.append(progress.self_rows, progress.oracle))
        rows = sets.draw(unlabeled, lead.sample_rows or len(unlabeled), rng)
        probabilities = lead.scorer(self._task.pool.features(rows))
        voted = self._to_vote_on(rows)
        votes = self._votes(self.leads.examples, rows[voted])
        voted = voted if votes else no_rows()
        sigma, rho = self._settings.sigma, self._settings.rho
        assignment = sets.assign(votes, probabilities[voted], sigma, rho)

        confident, labels = voted[assignment.confident], probabilities.argmax(axis=1)
        quota = self._settings.s * worth
        agreed = confident[
            sets.draw_stratified(labels[confident], progress.class_sizes, quota, rng)
        ]
        oracle = sets.draw(rows[voted[assignment.uncertain]], self._settings.o * worth, rng)
        if not self._settings.strict:
            fill = sets.least_sure_first(rows, probabilities)
            fill = fill[~np.isin(fill, rows[agreed])]
            oracle = sets.first_distinct(self._settings.o * worth, oracle, fill)
        elif not len(agreed):
            oracle = no_rows()

        disagreement = rows[voted[assignment.disagreement]]
        self._update(rows[agreed], labels[agreed], oracle, disagreement)
        sizes = [len(confident), assignment.uncertain.sum(), len(disagreement), len(agreed)]
        progress.set_sizes = np.array([*sizes, len(oracle)], dtype=np.int64)
        progress.iteration += worth
        progress.lead, progress.lead_reason = lead.name, lead.reason
        progress.abstention = "" if len(agreed) else self._why_abstaining(len(confident))

    def _human_groups(self) -> list[tuple[Ints, Ints]]:
        """The newest answers come first, so that no mass of imported labels crowds them out."""
        groups = (self._known.answers, *self._known.external.values())
        return [(each.rows, each.labels) for each in groups]

    def _to_vote_on(self, shuffled_rows: Ints) -> Ints:
        """Positions of rows that are still in the unlabeled pool."""
        in_pool = np.flatnonzero(~np.isin(shuffled_rows, self._progress.set_aside))
        return in_pool if self._settings.strict else in_pool[:VOTED_ROWS]

    def _votes(self, examples: Examples, rows: Ints) -> list[Ints]:
        points, votes = self._task.pool.features(rows).dense, []
        for voter in self.members if len(rows) else []:
            with self._dropping_on_failure(voter):
                votes.append(voter.vote(examples, points, self._task.seed))
        return votes

    @contextmanager
    def _dropping_on_failure(self, model: Candidate) -> Iterator[None]:
        """A model that fails loses its score, and so its vote, until the next selection."""
        try:
            yield
        except CandidateFailed as failure:
            scores = self._progress.scores.copy()
            scores[self.models.index(model)] = np.nan
            self._progress.scores = scores
            self._progress.failure = f"{self._progress.failure} {failure}".lstrip()

    def _update(self, agreed: Ints, labels: Ints, oracle: Ints, disagreement: Ints) -> None:
        progress = self._progress
        progress.self_rows = np.append(progress.self_rows, agreed)
        progress.self_labels = np.append(progress.self_labels, labels)
        progress.oracle = np.append(progress.oracle, oracle)
        progress.set_aside = np.append(progress.set_aside, disagreement)
        if len(agreed):
            self._leads = None

    def _withdraw_contradicted(self) -> None:
        """Keep the self-labels that most models, fitted on human labels alone, still vote for."""
        task, progress = self._task, self._progress
        if not len(progress.self_rows):
            return
        examples = gather_examples(task, *self._human_groups())
        features = task.pool.features(progress.self_rows)
        votes = self._votes(examples, progress.self_rows)
        counts = sets.count_votes(votes, Ensemble(task, examples)(features))
        support = counts[np.arange(len(counts)), progress.self_labels]
        progress.keep_self_labels(2 * support > len(votes) + 1)

    def _why_abstaining(self, confident: int) -> str:
        settings = self._settings
        if np.isnan(self._progress.scores).all():
            return "No model could be fitted."
        if not self.members:
            return (
                f"No model is right on more than {settings.tau:.0%} of the human labels in "
                f"cross-validation; the best reached {np.nanmax(self._progress.scores):.0%}."
            )
        if confident:
            return "The only confident rows are of classes that would get more than their share."
        return (
            "The unlabeled pool has no row on which all models agree while the lead is more than "
            f"{settings.sigma:.0%} sure."
        )
