"""Hears and presses keys of the real keyboard. On X11, importing this needs a display."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import closing
from typing import Any, NamedTuple, Self

from pynput.keyboard import Controller, Key, KeyCode, Listener

from policy_lab.desktop.access import uses_x11
from policy_lab.desktop.key_names import CHARACTERS, ESCAPE
from structured_policy import PolicyError

_SHIFT_LEVELS = 4  # X11 gives a key a symbol alone, with Shift, with AltGr, and with both
_ECHO_SECONDS = 0.5  # a key that this program presses is heard well within this time


def _key(name: str) -> Any:
    if name not in CHARACTERS:
        return Key[name].value
    # On X11 pynput posts a bare character to one window, and many programs ignore that. A symbol's number,
    # which for these is the character's, presses the key itself.
    return KeyCode.from_vk(ord(CHARACTERS[name])) if uses_x11() else KeyCode.from_char(CHARACTERS[name])


def _codes(names: Iterable[str]) -> dict[int, str]:
    """The numbers under which pynput may report these keys, whichever modifiers are held."""
    if not uses_x11():
        return {}
    from Xlib.display import Display

    codes: dict[int, str] = {}
    with closing(Display()) as display:
        for name in names:
            keycode = display.keysym_to_keycode(_key(name).vk)
            if not keycode:
                raise PolicyError(f"this keyboard's layout has no key {name!r}; switch to a layout that has")
            codes |= {display.keycode_to_keysym(keycode, level): name for level in range(_SHIFT_LEVELS)}
    codes.pop(0, None)
    return codes


class KeyChange(NamedTuple):
    time: float  # as `time.perf_counter()`
    held: frozenset[str]


class Watcher:
    """Follows the named keys and Esc, as a context manager. Any other key is dropped as it arrives."""

    def __init__(self, names: Iterable[str], on_escape: Callable[[], None]) -> None:
        self._names = {*names, ESCAPE}
        self._by_code = _codes(self._names)
        self._by_character = {CHARACTERS[name]: name for name in self._names & CHARACTERS.keys()}
        self._on_escape = on_escape
        self._down: set[str] = set()  # by anyone
        self._held: frozenset[str] = frozenset()  # by the person
        self._echoes: dict[tuple[str, bool], deque[float]] = {
            (name, pressed): deque() for name in self._names for pressed in (False, True)
        }
        self._changes: deque[KeyChange] = deque()
        self._listener = Listener(
            on_press=lambda key, injected: self._hear(key, True, injected),
            on_release=lambda key, injected: self._hear(key, False, injected),
        )

    def __enter__(self) -> Self:
        self._listener.start()
        self._listener.wait()
        return self

    def __exit__(self, *_: object) -> None:
        if self._listener.is_alive():
            self._listener.stop()

    def _name(self, key: Any) -> str | None:
        if isinstance(key, Key):
            name = key.name.removesuffix("_l").removesuffix("_r")
            return name if name in self._names else self._by_code.get(key.value.vk)
        if key is None:
            return None
        name = self._by_code.get(key.vk) or self._by_character.get((key.char or "").lower())
        if name and key.vk and not uses_x11():
            self._by_code[key.vk] = name  # a modifier may change its character before it is released
        return name

    def _is_echo(self, name: str, pressed: bool, now: float) -> bool:
        echoes = self._echoes[name, pressed]
        while echoes:
            if now - echoes.popleft() < _ECHO_SECONDS:
                return True
        return False

    def _hear(self, key: Any, pressed: bool, injected: bool) -> None:
        name = self._name(key)
        if name is None or (injected and uses_x11()):  # there pynput also reports its own presses directly
            return
        if name == ESCAPE:
            if pressed:
                self._on_escape()
            return
        now = time.perf_counter()
        was_down = name in self._down
        (self._down.add if pressed else self._down.discard)(name)
        if self._is_echo(name, pressed, now) or (pressed and was_down):  # a held key repeats
            return
        self._held = self._held | {name} if pressed else self._held - {name}
        self._changes.append(KeyChange(now, self._held))

    def expect(self, name: str, pressed: bool) -> None:
        """This program is about to press or release a key, which must not be taken for the person's."""
        if name in self._names:
            self._echoes[name, pressed].append(time.perf_counter())

    def check(self) -> None:
        if not self._listener.is_alive():
            raise PolicyError("the keyboard can no longer be heard, so Esc would not work; check the display")

    def forget(self) -> None:
        """Drop all that was typed so far, but for which keys are still held."""
        self._changes.extendleft([change for change in self.changes()[-1:] if change.held])

    def changes(self) -> list[KeyChange]:
        """Of the keys that the person holds, since the last call."""
        self.check()
        return [self._changes.popleft() for _ in range(len(self._changes))]


class Presser:
    """Presses only the named keys."""

    def __init__(self, names: Iterable[str], before_each: Callable[[str, bool], None] = lambda *_: None) -> None:
        self._keys = {name: _key(name) for name in names}
        self._controller = Controller()
        self._before_each = before_each
        self.held: frozenset[str] = frozenset()

    def touch(self, name: str, pressed: bool) -> None:
        self._before_each(name, pressed)
        self._controller.touch(self._keys[name], pressed)

    def hold(self, names: frozenset[str]) -> None:
        """Hold these keys and no others."""
        before = self.held
        self.held = before | names  # so that an interruption leaves none of them forgotten
        for name in sorted(before - names):
            self.touch(name, False)
        for name in sorted(names - before):
            self.touch(name, True)
        self.held = names
