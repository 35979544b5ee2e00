"""Watching which rows of `samples.readings` really reach the trainer and the exported model."""

from dataclasses import dataclass, field

from engine.inference.model import Model
from engine.runs.runs import Runs
from engine.training import runner
from tests.helpers import convas


@dataclass
class Watch:
    learned: dict = field(default_factory=dict)
    """By a run's time of creation, which stays the same when it is moved or copied."""
    validated: dict = field(default_factory=dict)
    answered: set = field(default_factory=set)

    def start(self, monkeypatch):
        train, answer = runner.train, Model.run

        def watched_train(run, dataset, *rest, **named):
            created = run.record().created
            self.validated[created] = _rows(dataset, dataset.sets.validation)
            rows = self.learned.setdefault(created, set())
            rows |= _rows(dataset, dataset.sets.training)
            # A study's run is trained in a folder of its own, away from its parent.
            runs, parent = Runs(run.folder.parent), run.document().training.start_from
            if parent and runs.folder.suffix == ".runs":
                rows |= self.learned_by(runs.get(parent))
            return train(run, dataset, *rest, **named)

        def watched_answer(model, feed, *rest, **named):
            self.answered.update(feed["x"].tolist())
            return answer(model, feed, *rest, **named)

        monkeypatch.setattr(runner, "train", watched_train)
        monkeypatch.setattr(Model, "run", watched_answer)
        return self

    def learned_by(self, run):
        return self.learned[run.record().created]

    def scored(self, project, *options):
        """The rows that `evaluate` gives to the model, and what it replies."""
        self.answered = set()
        reply = convas("evaluate", project, *options)
        return {*self.answered}, reply


def _rows(dataset, places):
    return {x for feed in dataset.feeds(places) for x in feed["x"].tolist()}
