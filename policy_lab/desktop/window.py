"""A window that shows a game, and hears the keys that are pressed in it."""

import time
from collections.abc import Callable, Iterable
from typing import Any, Self

from PIL import Image

from oracle.contract import Picture
from policy_lab.desktop.access import check_display, import_tk, no_display
from policy_lab.desktop.key_names import parse_key
from structured_policy import PolicyError

_MOST_OF_SCREEN = 0.7
_LARGEST_SIDE = 900  # pixels, beyond which zooming only costs time
_REPEAT_SECONDS = 0.002  # X11 repeats a held key as a release and then, at once, a press
_SHIFTED = {"ISO_Left_Tab": "tab", "Prior": "page_up", "Next": "page_down"}


def new_root() -> Any:
    check_display()
    tk = import_tk()
    try:
        return tk.Tk()
    except tk.TclError as error:
        raise no_display(error) from None


def _key_name(symbol: str) -> str | None:
    try:
        return _SHIFTED.get(symbol) or parse_key(symbol.removesuffix("_L").removesuffix("_R"), "")
    except PolicyError:
        return None


class Window:
    """A context manager. Esc, or closing it, calls `on_close`."""

    def __init__(self, title: str, keys: Iterable[str], on_close: Callable[[], None]) -> None:
        self._keys = set(keys)
        self._down: dict[int, str] = {}  # by the key's code, which Shift does not change, in the order pressed
        self._released: set[int] = set()
        self._tapped: list[str] = []
        self._photo: Any = None
        self._zoom = 1
        self.has_focus = True
        root = self._root = new_root()
        root.title(title)
        root.resizable(False, False)
        tk = import_tk()
        self._picture = tk.Label(root, borderwidth=0, padx=0, pady=0, background="black")
        self._picture.pack(fill="x")
        # Its size is fixed, or each new text would move the picture.
        self._status = tk.Label(root, width=44, height=4, anchor="nw", justify="left")
        self._status.pack(fill="x")
        self._status.bind("<Configure>", lambda event: self._status.configure(wraplength=event.width - 8))
        root.protocol("WM_DELETE_WINDOW", on_close)
        root.bind("<Escape>", lambda _: on_close())
        root.bind("<KeyPress>", self._press)
        root.bind("<KeyRelease>", lambda event: self._released.add(event.keycode))
        root.bind("<FocusIn>", lambda _: self._set_focus(True))
        root.bind("<FocusOut>", lambda _: self._set_focus(False))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._photo = None
        self._root.destroy()

    def _press(self, event: Any) -> None:
        name = _key_name(event.keysym)
        self._released.discard(event.keycode)
        if name in self._keys and event.keycode not in self._down:
            self._down[event.keycode] = name
            self._tapped.append(name)

    def _set_focus(self, has_focus: bool) -> None:
        self.has_focus = has_focus
        self._down.clear()  # their releases would go to another window

    def _first_photo(self, picture: Picture) -> None:
        from PIL import ImageTk

        root = self._root
        height, width, _ = picture.shape
        room_across = min(_MOST_OF_SCREEN * root.winfo_screenwidth(), _LARGEST_SIDE)
        room_down = min(_MOST_OF_SCREEN * root.winfo_screenheight(), _LARGEST_SIDE)
        self._zoom = max(int(min(room_across / width, room_down / height)), 1)
        self._photo = ImageTk.PhotoImage("RGB", (width * self._zoom, height * self._zoom), master=root)
        self._picture.configure(image=self._photo)
        root.update()
        root.focus_force()

    def show(self, picture: Picture, status: str) -> None:
        if self._photo is None:
            self._first_photo(picture)
        image = Image.fromarray(picture)
        self._photo.paste(image.resize((self._photo.width(), self._photo.height()), Image.Resampling.NEAREST))
        self._status.configure(text=status)
        self._root.update()

    def held(self) -> list[str]:
        """In the order pressed. A key that went down since the last call counts, so that no quick tap is lost."""
        self._root.update()
        if self._released:
            time.sleep(_REPEAT_SECONDS)
            self._root.update()
        while self._released:
            self._down.pop(self._released.pop(), None)
        held = [name for name in self._down.values() if name not in self._tapped] + self._tapped
        self._tapped = []
        return list(dict.fromkeys(held))
