"""Random days with a project. Whatever the order, nothing is lost and no score is flattered.

CONVAS_SEQUENCES sets how many sequences are tried.
"""

import os
import random
import shutil

import pytest

from engine.runs.runs import Runs
from tests import samples
from tests.helpers import convas, refusal
from tests.watch import Watch

STEPS = 30
SETTINGS = {
    "data.split.seed": range(4),
    "data.split.test": (0.1, 0.25),
    "data.split.validation": (0.15, 0.3),
    "data.split.subset": (40, "none"),
    "data.threshold": (0.3, 0.6),
    "data.target": ("size", "colour"),
}


class Days:
    """Each action is one thing that a user does, and keeps the books on what must be there."""

    def __init__(self, folder, rng, watch, open_window):
        self.rng, self.watch, self.open_window = rng, watch, open_window
        self.folder, self.name, self.rows = folder / "0", "a", 0
        self.folder.mkdir()
        self.inputs = {}
        self.owned = {}
        """For each project's name, its runs by their time of creation."""
        self.made, self.weights = set(), {}
        self.append_rows()
        self.new()

    @property
    def project(self):
        return self.folder / f"{self.name}.convas"

    @property
    def runs(self):
        return Runs.of(self.project).all()

    def new(self):
        self.name = self.rng.choice("ab")
        data = self.folder / self.rng.choice(sorted(self.inputs))
        convas("new", self.project, "--data", data, "--target", "size", "--force")
        self.owned[self.name] = []

    def set(self):
        name = self.rng.choice(sorted(SETTINGS))
        convas("set", self.project, f"{name}={self.rng.choice(SETTINGS[name])}")

    def append_rows(self):
        """To the same file, or as next month's."""
        self.rows += 120
        name = self.rng.choice(["data.csv", f"data {self.rows}.csv"])
        table = samples.readings(0, self.rows)
        table = table.sort_values("y") if self.rng.random() < 0.3 else table
        table.to_csv(self.folder / name, index=False)
        self.inputs[name] = (self.folder / name).read_bytes()
        if self.owned:
            convas("set", self.project, f"data.source={self.folder / name}")

    def train(self, *options):
        run = Runs.of(self.project).get(
            convas("train", self.project, "--epochs", 1, *options)["run"]
        )
        self.owned[self.name].append(run.record().created)
        self.made.add(run.record().created)
        self.trained(run)

    def start_from(self):
        self.train("--set", f"training.start_from={self.rng.choice(self.runs).id}")

    def resume(self):
        run = self.runs[-1]
        convas("train", self.project, "--resume", "--epochs", run.record().epochs + 1)
        self.trained(run)

    def trained(self, run):
        self.weights[run.record().created] = run.model_file.read_bytes()
        if run.evaluation("validation").exists:
            scored, reply = self.watch.scored(self.project, "--part", "validation")
            assert scored and not scored & self.watch.learned_by(run)
            assert reply["metrics"] == run.record().scores

    def study(self):
        number = convas("study", self.project, "--folds", 2, "--epochs", 1)["study"]
        self.made.add(Runs(Runs.of(self.project).folder / "studies").get(number).record().created)

    def move(self):
        (above := self.folder.with_name(self.folder.name + "+")).mkdir()
        self.folder = shutil.move(self.folder, above / "0")

    def save_as(self):
        window, name = self.open_window(self.project), self.rng.choice("abc")
        window.files.save_as(self.folder / f"{name}.convas")
        window.close()
        self.owned[name], self.name = [*self.owned[self.name]], name

    def evaluate(self):
        run, data = self.rng.choice(self.runs), self.folder / max(self.inputs, key=self.size)
        options = self.rng.choice([(), ("--on", data)])
        scored, _ = self.watch.scored(self.project, "--run", run.id, *options)
        assert not scored & self.watch.learned_by(run)

    def size(self, name):
        return len(self.inputs[name])

    def export(self):
        convas("export", self.project, self.folder / "model.onnx")
        newest = self.weights[self.owned[self.name][-1]]
        assert (self.folder / "model.onnx").read_bytes() == newest
        refusal("export", self.project, self.folder / self.source)

    def predict(self):
        samples.readings(5000, 5005).to_csv(new := self.folder / "new.csv", index=False)
        convas("predict", self.project, new, "-o", self.folder / "answers.csv")
        refusal("predict", self.project, new, "-o", self.folder / self.source)

    @property
    def source(self):
        return self.rng.choice(sorted(self.inputs))

    def check(self):
        assert {name: (self.folder / name).read_bytes() for name in self.inputs} == self.inputs
        for name, owned in self.owned.items():
            runs = Runs.of(self.folder / f"{name}.convas").all()
            assert [run.record().created for run in runs] == owned
        there = {
            run.record().created
            for project in self.folder.glob("*.convas")
            for folder in (Runs.of(project).folder, Runs.of(project).folder / "studies")
            for run in Runs(folder).all()
        }
        assert there == self.made


@pytest.mark.parametrize("seed", range(int(os.environ.get("CONVAS_SEQUENCES", 2))))
def test_nothing_is_lost_and_no_score_counts_a_trained_sample(
    seed, tmp_path, monkeypatch, open_window
):
    rng = random.Random(seed)
    days = Days(tmp_path, rng, Watch().start(monkeypatch), open_window)
    always = ["new", "study", "move", *["set", "append_rows", "save_as"] * 2, "train"]
    trained = ["resume", *["start_from", "evaluate", "export", "predict"] * 2]
    for _ in range(STEPS):
        action = rng.choice(always + (trained if days.runs else ["train"] * 10))
        print(action)  # a failure shows the way to it
        getattr(days, action)()
        days.check()
