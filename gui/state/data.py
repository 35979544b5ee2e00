"""What is known of the project's data, kept up with the document by the helper."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from engine.data.suggest import suggest, suits_pretrained
from engine.data.summary import Summary
from engine.events import Event
from engine.project import edits
from engine.project.data import BUILT_IN_TITLES, Data
from engine.project.document import Document
from engine.project.templates import template
from engine.worker import jobs
from gui.state.workspace import Workspace


class DataState(QObject):
    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.workspace, self.project = workspace, workspace.project
        self.summary: Summary | None = None
        self.failure: jobs.Failed | None = None
        self.reading = False
        self.described = Data()
        self._suggested: Document | None = None
        self._may_suggest = False
        self.project.changed.connect(self._follow)
        self.project.replaced.connect(self._forget_suggestion)

    def choose(self, source: str) -> None:
        """A network that the user has not touched makes way for one that suits the new data."""
        document, is_own = self.project.document, False
        if not document.nodes:  # on built-in data, an empty canvas is there to be built on
            self._may_suggest = source not in BUILT_IN_TITLES
        elif _alike(document, template("digits")):  # the starter is tuned for MNIST already
            self._may_suggest = not source.startswith("mnist")
        else:
            is_own = not self._is_suggested(document)
            self._may_suggest = not is_own
        if not document.data.source:  # a template, whose settings say what data it expects
            data = document.data.changed(source=source)
        elif is_own and document.signature.reconstructs:  # no data would be guessed to be for that
            data = Data(source=source, task=document.data.task)
        else:
            data = Data(source=source)
        self.project.edit(lambda each: each.changed(data=data))
        if self.failure and not self.reading:
            self.read()

    def use_suggestion(self, pretrained: bool = True, undoable: bool = True) -> None:
        if self.summary:
            self.project.edit(
                partial(suggest, summary=self.summary, pretrained=pretrained), undoable
            )
            self._suggested = self.project.document

    def read(self) -> None:
        data = self.project.document.data
        if data.source != self.described.source:
            self.summary = None
        self.described, self.failure, self.reading = data, None, bool(data.source)
        self.workspace.helper.cancel(jobs.Describe)
        if data.source:
            heard = partial(self._heard, data)
            self.workspace.ask(jobs.Describe(data=data), heard, heard, heard)
        self.changed.emit()

    def _follow(self) -> None:
        if self.project.document.data != self.described:
            self.read()

    def _is_suggested(self, document: Document) -> bool:
        return self._suggested is not None and _alike(document, self._suggested)

    def _forget_suggestion(self) -> None:
        self._suggested, self._may_suggest = None, False

    def _heard(self, data: Data, event: Event) -> None:
        if data is not self.described:
            return
        if isinstance(event, jobs.Failed):
            self.failure, self.reading = event, False
            if event.kind == "missing_data":
                self.workspace.report(event)
        elif isinstance(event, jobs.Previewed):
            self.summary = event.summary
        elif isinstance(event, jobs.Described):
            self.reading = False
            self._take(event.summary)
        else:
            return
        self.changed.emit()

    def _take(self, summary: Summary) -> None:
        """As part of the edit that changed the data, so that one undo takes both back."""
        document, self.summary = self.project.document, summary
        follows = self._is_suggested(document) and document.signature != summary.signature
        self.project.edit(lambda each: each.changed(signature=summary.signature), undoable=False)
        if self._may_suggest or follows:
            pretrained = suits_pretrained(summary) and (
                self._may_suggest or document.nodes[0].layer.kind == "Pretrained"
            )
            self._may_suggest = False
            self.use_suggestion(pretrained, undoable=False)

    def relocate(self, source: str) -> None:
        self.project.edit(partial(edits.set_data, source=source))


def _alike(first: Document, second: Document) -> bool:
    return (first.nodes, first.training) == (second.nodes, second.training)
