"""What is known of the project's data, kept up with the document by the helper."""

from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from engine.data.summary import Summary
from engine.kinds import kind_of
from engine.layers.base import count
from engine.project import edits
from engine.project.data import BUILT_IN_TITLES, Data, source_title
from engine.project.document import Document
from engine.project.templates import template
from engine.runs.events import Event
from engine.sources.suggest import suggest, suits_pretrained
from engine.worker import jobs, replies
from gui.state.data_watcher import DataWatcher
from gui.state.notice import Notice
from gui.state.worker import Handle
from gui.state.workspace import Workspace


@dataclass(frozen=True)
class Chosen:
    """New data that is still being read."""

    source: str
    before: Summary | None
    """Of the user's own data that it replaces."""
    untouched: Document | None
    """The network that may make way for a suggestion, unless it is edited meanwhile."""


class DataState(QObject):
    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.workspace, self.project = workspace, workspace.project
        self.summary: Summary | None = None
        self.failure: replies.Failed | None = None
        self.reading = False
        self.described = Data()
        self.watcher = DataWatcher(workspace)
        self._suggested: Document | None = None
        self._chosen: Chosen | None = None
        self._asked: Handle[replies.Described] | None = None
        self.project.changed.connect(self._follow)
        self.project.replaced.connect(self._forget_suggestion)
        self.watcher.changed.connect(self.read)

    def choose(self, source: str) -> None:
        """Choices that still apply stay. An untouched network makes way for one that suits."""
        document, old = self.project.document, self.project.document.data
        if not document.nodes:  # on built-in data, an empty canvas is there to be built on
            untouched = source not in BUILT_IN_TITLES
        elif _alike(document, template("digits")):  # the starter is tuned for MNIST already
            untouched = not source.startswith("mnist")
        else:
            untouched = self._is_suggested(document)
        data, before = old.changed(source=source), None
        if "source" in old.paths() and source not in BUILT_IN_TITLES:
            before = (self._chosen.before if self._chosen else self.summary) or self._as_stored()
        elif old.source and old.source != source:  # a template without data says what it expects
            keeps_task = document.signature.task.reconstructs and not untouched
            data = Data(source=source, task=old.task if keeps_task else None)
        self._chosen = Chosen(source, before, document if untouched else None)
        self.project.edit(lambda each: each.changed(data=data))
        if data == old:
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
        if data.paths() != self.described.paths():
            self.workspace.contents = ""
        if self._chosen and self._chosen.source != data.source:  # it was undone
            self._chosen = None
        self.described, self.failure, self.reading = data, None, bool(data.source)
        before = self._chosen.before if self._chosen else None
        if self._asked:
            self._asked.cancel()
        if data.source:
            job = jobs.Describe(data=data, project=self.project.path, before=before)
            self._asked = self.workspace.helper.submit(job).then(*[self._heard] * 3)
        self.watcher.watch()
        self.changed.emit()

    def _follow(self) -> None:
        data = self.project.document.data
        if data != self.described.changed(threshold=data.threshold, costs=data.costs) or (
            self.failure and data != self.described
        ):
            self.read()

    def _as_stored(self) -> Summary | None:
        """What the project knows of data that cannot be read any more."""
        signature, data = self.project.document.signature, self.project.document.data
        labels = tuple(map(data.original_label, signature.classes))
        known = Summary(signature=signature, target=data.target, original_labels=labels)
        return known if data.target or kind_of(signature).takes_folders else None

    def _is_suggested(self, document: Document) -> bool:
        return self._suggested is not None and _alike(document, self._suggested)

    def _forget_suggestion(self) -> None:
        self._suggested = self._chosen = None

    def _heard(self, event: Event) -> None:
        if isinstance(event, replies.Failed):
            self.failure, self.reading = event, False
            if event.kind == "missing_data":
                self.workspace.report(event)
            elif event.kind == "unlabelled":
                self._start_afresh()
        elif isinstance(event, replies.Previewed):
            self.summary = event.summary
        elif isinstance(event, replies.Described):
            self.reading = False
            self._take(event)
        else:
            return
        self.changed.emit()

    def _start_afresh(self) -> None:
        """New data that fits no old choice. The user's answer must not be taken for one of them."""
        if self._chosen and self._chosen.before:
            self._chosen, old = replace(self._chosen, before=None), self.described
            data = Data(source=old.source, split=old.split.changed(group=None), images=old.images)
            self.described = data
            self.project.edit(lambda each: each.changed(data=data), undoable=False)

    def _take(self, read: replies.Described) -> None:
        """As part of the edit that changed the data, so that one undo takes both back."""
        document, summary, chosen = self.project.document, read.summary, self._chosen
        old, new = document.signature, summary.signature
        data = (read.data if chosen else document.data).changed(source_schema=summary.source_schema)
        self.summary, self.described, self._chosen = summary, data, None
        # What an older project merely lacks is no edit.
        known = old if old.main.columns else old.with_main(columns=new.main.columns)
        self.project.remember(partial(edits.as_read, signature=known, schema=summary.source_schema))
        self.project.edit(lambda each: each.changed(data=data, signature=new), undoable=False)
        self.watcher.watch()  # reading may have found a table of labels
        fresh = bool(chosen and chosen.untouched and _alike(document, chosen.untouched))
        fresh = fresh and not (read.is_sequel and document.nodes)
        # Once there are runs to compare with, more of the same data leaves the design alone.
        differs = (
            (old.main.kind, old.task_name) != (new.main.kind, new.task_name)
            if self.project.runs.all()
            else known != new
        )
        if fresh or (self._is_suggested(document) and differs):
            pretrained = fresh or document.nodes[0].layer.kind == "Pretrained"
            self.use_suggestion(pretrained and suits_pretrained(summary), undoable=False)
        before, self.workspace.contents = self.workspace.contents, read.contents
        if before not in ("", read.contents):
            now = [
                count(new.samples, "sample"),
                *([count(len(new.classes), "class")] if new.classes else []),
            ]
            text = f"{source_title(data.source)} has changed, and now has {' in '.join(now)}."
            self.workspace.tell(Notice(text))
        for finding in summary.findings:  # the next reading, by the new schema, finds no change
            if finding.kind == "changed_columns":
                self.workspace.tell(Notice(finding.message, "advice"))
        if before != read.contents:
            self.workspace.data_changed.emit()

    def guess_again(self) -> None:
        self.project.edit(partial(edits.set_data, source_schema=None))

    def relocate(self, source: str) -> None:
        self.project.edit(partial(edits.set_data, source=source))


def _alike(first: Document, second: Document) -> bool:
    return (first.nodes, first.training) == (second.nodes, second.training)
