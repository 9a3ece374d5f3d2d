"""Tells whether typing would go to a window other than the game's. Only X11 is asked."""

from typing import Any, Self

from policy_lab.desktop.access import uses_x11
from policy_lab.desktop.region import Region


class Focus:
    """A context manager."""

    def __init__(self, region: Region) -> None:
        self._region = region
        self._display: Any = None
        if uses_x11():
            from Xlib.display import Display

            self._display = Display()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._display:
            self._display.close()

    def is_elsewhere(self) -> bool:
        """Whether the window that has the keyboard lies wholly outside the region."""
        if not self._display:
            return False
        from Xlib.error import XError

        window = self._display.get_input_focus().focus
        if isinstance(window, int):  # no window has it
            return False
        try:
            # Toolkits give the keyboard to a tiny hidden child, so it is the outermost window that counts.
            while (tree := window.query_tree()).parent not in (0, tree.root):
                window = tree.parent
            place = window.get_geometry()
        except XError:  # it has just been closed
            return True
        return not self._region.overlap(Region(place.x, place.y, place.width, place.height))
