"""New, open, save and import, and what to do with a file that is dropped."""

from functools import partial
from pathlib import Path

from engine.base.errors import InputError
from engine.project import file
from engine.project.document import Document
from engine.project.templates import template
from engine.worker import jobs, replies
from gui.frame import Frame
from gui.gallery import EMPTY, Gallery
from gui.importing import tell_guesses
from gui.state.models import BUILT_IN_MODEL
from gui.state.notice import Notice
from gui.state.project import is_open_elsewhere, untitled_projects
from gui.widgets.basics import ask_to_open, ask_to_save

PROJECTS = f"Convas project (*{file.SUFFIX})"
MOST_RECENT = 10


class Files:
    def __init__(self, window: Frame) -> None:
        self.window, self.workspace, self.project = window, window.workspace, window.project
        self.project.saved.connect(self._remember)
        self.workspace.data_missing.connect(self._ask_where)

    def begin(self, path: Path | None) -> None:
        """Opens that project, or else the last one, or else the starter."""
        last = [each for each in self.recent()[:1] if not is_open_elsewhere(each)]
        for candidate in [path] if path else last:
            try:
                return self.project.open(candidate)
            except (InputError, OSError) as error:
                self.project.start(template("digits"))
                return self.workspace.tell(Notice(str(error), "error"))
        return self.project.start(template("digits"))

    def recent(self) -> list[Path]:
        listed = self.window.preferences.value("recent", [], list)
        paths = [Path(each) for each in listed] if isinstance(listed, list) else []
        return [path for path in dict.fromkeys([*paths, *untitled_projects()]) if path.is_file()]

    def choose_template(self) -> None:
        gallery = Gallery(self.window)
        gallery.picked.connect(self.new)
        gallery.show()

    def new(self, name: str) -> None:
        starter = template("digits")
        self._free_window().project.start(
            Document(data=starter.data, signature=starter.signature)
            if name == EMPTY
            else template(name)
        )

    def open(self, path: Path | None = None) -> None:
        if path := path or ask_to_open(self.window, "Open a project", PROJECTS):
            try:
                file.load(path)
            except InputError as error:
                return self.workspace.tell(Notice(str(error), "error"))
            self._free_window().project.open(path)
        return None

    def save(self) -> None:
        self.save_as() if self.project.untitled else self.project.keep()

    def save_as(self, path: Path | None = None) -> None:
        if self._is_busy() or self.workspace.helper.handles(
            jobs.Export, jobs.Evaluate, jobs.SetThreshold
        ):
            self.workspace.tell(
                Notice(
                    "Save As takes the runs along, so let the work on them end first. "
                    "Your edits are safe meanwhile.",
                    "advice",
                )
            )
        elif path := path or ask_to_save(
            self.window, "Save the project", self.project.folder / self.project.path.name, PROJECTS
        ):
            self.project.save_as(path)

    def import_model(self, path: Path | None = None) -> None:
        if path := path or ask_to_open(
            self.window, "Import a Keras model", "Keras model (*.keras *.h5 *.hdf5)"
        ):
            place = self.project.untitled_place(path.stem)

            def show(imported: replies.Imported) -> None:
                window = self._free_window()
                window.project.open(place)
                tell_guesses(window, imported)

            self.workspace.helper.submit(jobs.Import(model=path, project=place)).then(show)

    def use_data(self, source: str) -> None:
        self.workspace.tell(None)
        self.window.data.choose(source)
        self.window.go_to("Data")

    def take(self, path: Path, to_try: bool = False) -> None:
        trying, suffix = self.window.build.trying, path.suffix.lower()
        if suffix == file.SUFFIX:
            self.open(path)
        elif suffix in (".keras", ".h5", ".hdf5"):
            self.import_model(path)
        elif suffix == ".onnx":
            trying.slots[0].open_file(path)
        elif trying.trial and trying.trial.take(path):
            self.window.go_to("Build")
        elif to_try and trying.tried and trying.slots[0].wanted != BUILT_IN_MODEL:
            trying.predict_many(path)
        else:
            self.use_data(str(path))

    def _is_busy(self) -> bool:
        return self.window.training.busy or bool(self.workspace.trainer.handles(jobs.Study))

    def _free_window(self) -> Frame:
        """A run goes on undisturbed in the window that started it."""
        window = type(self.window)() if self._is_busy() else self.window
        window.workspace.tell(None)
        window.go_to("Build")
        window.show()
        return window

    def _remember(self) -> None:
        if self.project.path.is_file():
            paths = dict.fromkeys([self.project.path, *self.recent()])
            self.window.preferences.setValue("recent", [*map(str, paths)][:MOST_RECENT])

    def _ask_where(self, message: str) -> None:
        def locate(kinds: str | None) -> None:
            if path := ask_to_open(self.window, "Where is the data now?", kinds):
                self.window.data.relocate(str(path))

        actions = {"Find the file…": partial(locate, ""), "Find the folder…": partial(locate, None)}
        self.workspace.tell(Notice(message, "error", dict(actions)))
