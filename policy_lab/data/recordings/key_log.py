"""Reads keys.csv, and says which keys were held at any time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oracle.keys import NO_KEY
from policy_lab.data.decisions import DataError
from policy_lab.data.tables import numerals
from policy_lab.data.tables.cells import first
from policy_lab.data.tables.files.opening import read_sheet
from policy_lab.data.tables.files.sheet import NoRowsError, Sheet
from policy_lab.data.tables.layout import Layout
from policy_lab.data.tables.names import as_codes, distinct
from policy_lab.desktop.take import KEYS_HEADER
from structured_policy import fold

Times = NDArray[np.int64]  # in microseconds, so that a key and a frame at the same time are equal
KeySets = NDArray[np.uint32]  # bit n is set while a recording's key n is held

SECOND = 1_000_000
NEVER = np.iinfo(np.int64).max

_LATEST_SECOND = 1e11
_KEY_NAME = re.compile(r".|\w[\w -]*")
_STOP_KEY = "esc"
_SPELLINGS = {"spacebar": "space", "return": "enter", "control": "ctrl", "escape": _STOP_KEY, "+": "plus", ",": "comma"}
# As pynput and browsers write them: Key.left, 'a', ArrowLeft, KeyA and Digit1.
_DECORATED = re.compile(r"key\.(\w+)|'(.)'|arrow(up|down|left|right)|key([a-z])|digit(\d)")


class Holds(NamedTuple):
    """One key's."""

    presses: Times
    releases: Times  # NEVER for one that lasts to the end


@dataclass(frozen=True)
class KeyLog:
    holds: dict[str, Holds]
    notes: tuple[str, ...] = ()  # what was odd in the file, and how it was read

    def held_before(self, keys: Sequence[str], times: Times) -> KeySets:
        held = np.zeros(len(times), np.uint32)
        for bit, key in enumerate(keys):
            if key in self.holds:
                presses, releases = self.holds[key]
                is_held = np.searchsorted(presses, times) > np.searchsorted(releases, times)
                held |= is_held.astype(np.uint32) << bit
        return held

    def pressed_between(self, keys: Sequence[str], starts: Times, ends: Times) -> KeySets:
        pressed = np.zeros(len(starts), np.uint32)
        for bit, key in enumerate(keys):
            if key in self.holds:
                presses = self.holds[key].presses
                is_pressed = np.searchsorted(presses, ends) > np.searchsorted(presses, starts)
                pressed |= is_pressed.astype(np.uint32) << bit
        return pressed


def key_name(spelling: str) -> str:
    name = fold(spelling)
    if decorated := _DECORATED.fullmatch(name):
        name = next(filter(None, decorated.groups()))
    return _SPELLINGS.get(name, name)


def _headers(sheet: Sheet) -> list[str]:
    for name in KEYS_HEADER:
        if not sheet.find(name):
            raise DataError(f"{sheet.name}: there is no column {name!r}; its first row must be {','.join(KEYS_HEADER)}")
    return [sheet.find(name) or "" for name in KEYS_HEADER]


def _read_times(sheet: Sheet, header: str) -> Times:
    cells = sheet.cells(header)
    cells.refuse(cells.is_missing(), "the time in seconds")
    try:
        seconds = cells.numbers().values
    except DataError:  # its advice is for a table's facts
        cells.refuse(_are_not_numbers(sheet, header), "the time in seconds, such as 1.5")
        raise
    if cells.unit == numerals.WITH_SECONDS:
        seconds = seconds * 60
    elif cells.unit:
        cells.fail(first(seconds != 0), "expected the time in plain seconds, such as 1.5")
    cells.refuse(~(np.abs(seconds) < _LATEST_SECOND), "the time in seconds, on the frames' clock")
    return np.rint(seconds * SECOND).astype(np.int64)


def _are_not_numbers(sheet: Sheet, header: str) -> np.ndarray:
    cells = sheet.cells(header)
    spellings, indices = distinct(cells.texts())
    return np.array([numerals.parse(fold(each), cells.decimal) is None for each in spellings])[indices]


def _read_keys(sheet: Sheet, header: str) -> tuple[list[str], np.ndarray]:
    """The keys' names, and each row's index among them."""
    cells = sheet.cells(header)
    spellings, indices = distinct(cells.texts())
    names = list(map(key_name, as_codes(spellings)))
    is_bad = [name == NO_KEY or not (_KEY_NAME.fullmatch(name) and name.isprintable()) for name in names]
    cells.refuse(np.array(is_bad)[indices], "one key's name, such as left or space")
    keys = sorted(set(names))
    return keys, np.array([keys.index(name) for name in names])[indices]


def _alternating(rows: list[int], times: Times, is_press: np.ndarray) -> list[int]:
    """Rows of one time have lost their order in an unsorted file. The first is the one that changes the key."""
    ordered: list[int] = []
    for _, tied in groupby(rows, times.__getitem__):
        is_held = bool(ordered) and is_press[ordered[-1]]
        ordered += sorted(tied, key=lambda row: is_press[row] == is_held)
    return ordered


def _holds(rows: np.ndarray, times: Times, is_press: np.ndarray) -> Holds:
    """A row that changes nothing, as a keyboard's repeats do, is passed over."""
    changes = rows[np.diff(is_press[rows], prepend=False)]
    presses = times[changes[::2]]
    return Holds(presses, np.append(times[changes[1::2]], NEVER)[: len(presses)])


def read_key_log(path: Path, decimal: str | None = None) -> KeyLog:
    try:
        sheet = read_sheet(path, Layout(decimal=decimal, remembered={"decimal": "."}))
    except NoRowsError as error:
        if not set(KEYS_HEADER) <= set(map(fold, error.header)):
            raise DataError(f"{path}: its first row must be {','.join(KEYS_HEADER)}") from None
        return KeyLog({})
    time_header, key_header, press_header = _headers(sheet)
    times = _read_times(sheet, time_header)
    keys, key_of = _read_keys(sheet, key_header)
    is_press = sheet.cells(press_header).flags()
    notes = []
    is_early = np.diff(times, prepend=times[0]) < 0
    if is_early.any():
        notes.append(f"{sheet.place(first(is_early))}: the rows are not in the order of time, so they were sorted.")
    order = np.argsort(times, kind="stable")
    holds = {}
    for number, key in enumerate(keys):
        rows = order[key_of[order] == number]
        if is_early.any():
            rows = np.array(_alternating(rows.tolist(), times, is_press))
        if key == _STOP_KEY:
            notes.append(f"{sheet.place(rows[0])}: {key} stops play, so a model does not learn to press it.")
            continue
        if not is_press[rows[0]]:
            notes.append(f"{sheet.place(rows[0])}: {key} is released before it is pressed, so this row is left out.")
        if is_press[rows[-1]]:
            notes.append(f"{sheet.place(rows[-1])}: {key} is never released, so it is held to the end of the take.")
        if is_press[rows].any():
            holds[key] = _holds(rows, times, is_press)
    return KeyLog(holds, tuple(notes))
