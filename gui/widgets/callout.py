from functools import partial

from PySide6.QtWidgets import QFrame

from gui.state.notice import Notice
from gui.widgets.basics import STRETCH, button, column, label, refill, restyle, row


class Callout(QFrame):
    """A sentence on a tinted ground, with the buttons that act on it."""

    def __init__(self, notice: Notice | None = None, banner: bool = False) -> None:
        """A banner is one line across the window, and closes when it has been acted on."""
        super().__init__()
        self.banner = banner
        self.notice: Notice | None = None
        self.title, self.text, self.buttons = (
            label(role="heading", wrap=not banner),
            label(wrap=True),
            row(spacing=14) if banner else column(spacing=0),
        )
        if banner:
            layout = row(
                self.title,
                self.text,
                self.buttons,
                button("Dismiss", self.dismiss, "link"),
                spacing=14,
            )
            layout.setStretch(1, 1)
        else:
            layout = column(self.title, self.text, row(self.buttons, STRETCH), spacing=2)
        layout.setContentsMargins(12, 8, 12, 8)
        self.setLayout(layout)
        self.setProperty("tone", "plain")
        if notice:
            self._fill(notice)
        else:
            self.hide()

    def say(self, notice: Notice | None) -> None:
        if notice:
            self._fill(notice)
        self.notice = notice
        self.setVisible(notice is not None)

    def dismiss(self) -> None:
        self.say(None)

    def _fill(self, notice: Notice) -> None:
        restyle(self, "tone", notice.tone)
        self.title.setText(notice.title)
        self.title.setVisible(bool(notice.title))
        self.text.setText(notice.text)
        self.setAccessibleName(f"{notice.title} {notice.text}")
        if not self.notice or list(self.notice.actions) != list(notice.actions):
            role = "" if self.banner else "link"
            refill(
                self.buttons,
                [button(name, partial(self._act, name), role) for name in notice.actions],
            )
        self.notice = notice

    def _act(self, name: str) -> None:
        assert self.notice is not None
        action = self.notice.actions[name]
        if self.banner:
            self.dismiss()
        action()
