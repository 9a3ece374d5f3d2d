"""The real screen and keyboard, opened together for one sitting."""

import math
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from policy_lab.desktop.access import check_desktop, no_display, uses_x11
from policy_lab.desktop.focus import Focus
from policy_lab.desktop.pacing import Pace, Stop, stop_on_signals
from policy_lab.desktop.region import Region
from policy_lab.desktop.screen import Grab, Screen
from policy_lab.outputs import say

if TYPE_CHECKING:  # these import pynput, which fails with no display
    from policy_lab.desktop.keyboard import Watcher
    from policy_lab.desktop.pilot import Pilot
    from policy_lab.desktop.screen_model import ScreenModel

_LOOKS_A_SECOND = 20  # at Esc, during the countdown


class Desk:
    """Make it with `open_desk`."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self.stop: Stop = stack.enter_context(stop_on_signals())
        self.screen = stack.enter_context(Screen())

    def watch(self, keys: Iterable[str]) -> "Watcher":
        """From now on, Esc asks for the end."""
        from policy_lab.desktop.keyboard import Watcher

        return self._stack.enter_context(Watcher(keys, self.stop.ask))

    def pilot(self, model: "ScreenModel", watcher: "Watcher", *, may_pause: bool) -> "Pilot":
        from policy_lab.desktop.guard import GuardedKeys
        from policy_lab.desktop.pilot import Pilot

        keys = self._stack.enter_context(GuardedKeys(model.keys, 1 / model.rate, watcher.expect))
        return Pilot(model, keys, may_pause=may_pause)

    def count_down(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        said = None
        while (left := end - time.monotonic()) > 0 and not self.stop.asked:
            if math.ceil(left) != said:
                said = math.ceil(left)
                say(f"{said}...")
            time.sleep(min(left, 1 / _LOOKS_A_SECOND))

    def grabs(self, region: Region, zoom: int, rate: float, seconds: float) -> Iterator[Grab]:
        """At a steady rate, until the end is asked for or the seconds have passed."""
        focus = self._stack.enter_context(Focus(region))
        end = time.perf_counter() + seconds
        pace = Pace(rate)
        missed = 0
        while time.perf_counter() < end and not self.stop.asked:
            is_unfocused = focus.is_elsewhere()  # first, so that the picture does not grow old meanwhile
            began = time.perf_counter()
            yield Grab(began, self.screen.grab(region, zoom), is_unfocused, missed)
            missed = pace.wait()


def _display_lost() -> tuple[type[Exception], ...]:
    if not uses_x11():
        return ()
    from Xlib.error import ConnectionClosedError

    return (ConnectionClosedError,)


@contextmanager
def open_desk() -> Iterator[Desk]:
    check_desktop()
    try:
        with ExitStack() as stack:
            yield Desk(stack)
    except _display_lost() as error:
        raise no_display(error) from None
