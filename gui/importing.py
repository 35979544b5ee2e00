"""Importing a Keras file, and keeping its model in step with the Input scaling card."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from engine.importing.scaling import USUAL_RANGES, scaling_card, with_pixel_range
from engine.worker import jobs, replies
from gui.frame import Frame
from gui.state.notice import Notice


class ScalingFollower:
    def __init__(self, window: Frame) -> None:
        self.window, self.workspace, self.project = window, window.workspace, window.project
        self.card = scaling_card(self.project.document)
        self.project.replaced.connect(self._note_card)
        self.project.changed.connect(self._follow)

    def _note_card(self) -> None:
        self.card = scaling_card(self.project.document)

    def _follow(self) -> None:
        before, document, path = self.card, self.project.document, self.project.path
        self._note_card()
        if self.card and self.card != before:
            job = jobs.FollowScaling(project=path, document=document)
            self.workspace.helper.submit(job).then(partial(self._take_run, path))

    def _take_run(self, project: Path, done: replies.Rescaled) -> None:
        if done.run and project == self.project.path:
            self.window.build.trying.slots[0].choose(self.project.runs.get(done.run))
            self.workspace.runs_changed.emit()
            actions = _other_ranges(self.window)
            self.workspace.tell(Notice(done.in_words, actions=actions))


def tell_guesses(window: Frame, imported: replies.Imported) -> None:
    if imported.remarks:
        window.workspace.tell(Notice(" ".join(imported.remarks), actions=_other_ranges(window)))


def _other_ranges(window: Frame) -> dict[str, Callable[[], object]]:
    document = window.project.document
    changes = {f"Use {each}": partial(with_pixel_range, pixels=each) for each in USUAL_RANGES}
    return {
        label: partial(window.project.edit, change)
        for label, change in changes.items()
        if change(document) != document
    }
