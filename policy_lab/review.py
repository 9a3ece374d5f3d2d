"""Turn recorded play into a file to correct, with the decisions most worth a look first."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from oracle.games import GameLike
from policy_lab.data.decisions import DataError
from policy_lab.data.recorded_pictures import Recorded, draw_recording
from policy_lab.data.tables.fields import flatten, is_object_list
from policy_lab.data.tables.files.json_values import read_entries
from policy_lab.data.tables.files.writing import TEXT_ENDINGS, write_rows
from policy_lab.data.tables.layout import OBJECTS, OUTCOME, REVIEWED
from policy_lab.data.tables.logs import read_line
from policy_lab.outputs import PathLike, new_file, say
from structured_policy import SHARED_PREFIX, as_object, fold, located, split_request, write_files

BEFORE_A_FAILURE = 30  # decisions
_GAME = "game"  # the field in which a recording names its game
_MOST_CHARACTERS_A_CELL = 32_767  # a spreadsheet cuts off the rest

Entry = dict[str, Any]


def _confidence(probabilities: Any) -> float | None:
    if probabilities is None:
        return None
    numbers = list(probabilities.values()) if isinstance(probabilities, dict) else []
    if not numbers or any(type(number) not in (int, float) for number in numbers):
        raise DataError("probabilities: expected an object of numbers")
    return float(max(numbers))


def _entry(value: Any) -> Entry:
    line = read_line(value)
    fields = line.fields
    parts = split_request(line.without(REVIEWED))
    outcome = {
        "recorded": fields.get("choice", fields.get("label")),
        "confidence": _confidence(fields.get("probabilities")),
        "decisions_to_failure": 0 if fields.get("failed") else None,
        "tick": fields.get("tick", fields.get("ticks")),
    }
    options = {name: as_object(facts or {}, f"state.options.{name}") for name, facts in parts.options.values()}
    state = {**parts.shared, "options": options}
    return {REVIEWED: None, OUTCOME: outcome, "seed": fields.get("seed"), "state": state, _GAME: fields.get(_GAME)}


def _count_down_to_failures(entries: Sequence[Entry]) -> None:
    for entry, later in zip(entries[-2::-1], entries[::-1], strict=False):
        ahead = later[OUTCOME]["decisions_to_failure"]
        if entry[OUTCOME]["decisions_to_failure"] is None and ahead is not None and entry["seed"] == later["seed"]:
            entry[OUTCOME]["decisions_to_failure"] = ahead + 1


def _urgency(entry: Entry) -> tuple[float, float]:
    ahead = entry[OUTCOME]["decisions_to_failure"]
    confidence = entry[OUTCOME]["confidence"]
    is_near = ahead is not None and ahead < BEFORE_A_FAILURE
    return ahead if is_near else math.inf, 1 if confidence is None else confidence


def _objects_cell(objects: list[Any]) -> str:
    text = json.dumps(objects, ensure_ascii=False, separators=(",", ":"))
    if len(text) > _MOST_CHARACTERS_A_CELL:
        raise DataError(f"{len(objects):,} objects do not fit in a spreadsheet's cell; name a .jsonl file with --out")
    return text


def _rows_of(number: int, entry: Entry) -> Iterator[Mapping[str, Any]]:
    """The objects stand once, as JSON, on the first option's row."""
    state = dict(entry["state"])
    options = state.pop("options")
    lists = [key for key, value in state.items() if fold(key) == OBJECTS and is_object_list(value)]
    objects = {key: _objects_cell(state.pop(key)) for key in lists}
    shared = dict(flatten(state))
    outcome = dict(flatten({OUTCOME: {**entry[OUTCOME], "seed": entry["seed"]}}))
    for name, facts in options.items():
        own = dict(flatten(facts))
        apart = {SHARED_PREFIX * (key in own) + key: value for key, value in shared.items()}
        yield {"decision": number, "option": name, REVIEWED: None, **outcome, **apart, **own, **objects}
        objects = {}


def _table_rows(entries: Sequence[Entry]) -> Iterator[list[Any]]:
    header = list(dict.fromkeys(key for entry in entries for row in _rows_of(0, entry) for key in row))
    yield header
    for number, entry in enumerate(entries, 1):
        yield from ([row.get(key) for key in header] for row in _rows_of(number, entry))


def _read_recording(path: Path) -> list[Entry]:
    entries = []
    for number, value in read_entries(path):
        with located(f"{path}, line {number}"):
            entries.append(_entry(value))
    if not entries:
        raise DataError(f"{path}: the file is empty")
    return entries


def _add_pictures(
    entries: Sequence[Entry], folder: str, game: GameLike | None, settings: Mapping[str, Any]
) -> dict[str, bytes]:
    """Name each decision's picture in its outcome, and return the files."""
    lines = [
        Recorded(each["seed"], each[OUTCOME]["tick"], each[OUTCOME]["recorded"], each["state"], each.pop(_GAME))
        for each in entries
    ]
    names, files = draw_recording(lines, game, settings)
    if files:
        for entry, name in zip(entries, names, strict=True):
            entry[OUTCOME]["picture"] = name and f"{folder}/{name}"
    return files


def review(
    recording: PathLike, out: PathLike, *, game: GameLike | None = None, force: bool = False, **settings: Any
) -> Path:
    """Writes JSON Lines, or a table if `out` ends in .csv or .tsv. Every `reviewed` starts empty.

    A game's pictures go in a folder beside it. `game` is needed for that only if the game is not built in.
    """
    path = Path(out).expanduser()
    as_table = path.suffix.lower() in TEXT_ENDINGS
    if not as_table and path.suffix.lower() not in (".jsonl", ".ndjson", ".json", ""):
        raise DataError(f"{out}: this file is for a person to edit; name a .jsonl, .csv or .tsv file")
    if settings and game is None:
        raise DataError(f"the setting {next(iter(settings))} goes with a game; name that too")
    folder = path.with_name(f"{path.stem}-pictures")
    with new_file(out, force) as draft:
        entries = _read_recording(Path(recording).expanduser())
        pictures = _add_pictures(entries, folder.name, game, settings)
        _count_down_to_failures(entries)
        entries.sort(key=_urgency)
        if as_table:
            write_rows(draft, _table_rows(entries))
        else:
            with draft.open("w", encoding="utf-8") as file:
                file.writelines(json.dumps(entry) + "\n" for entry in entries)
        if pictures:
            if folder.is_file():
                raise DataError(f"{folder} is a file, where the pictures would go; choose another --out")
            # A picture is named by its content, so one that is already there is the same.
            write_files(folder, {name: png for name, png in pictures.items() if not (folder / name).exists()})
            say(f"{folder}: {len(pictures):,} pictures.")
    how = "an x on the right option's row" if as_table else "the right option's name"
    say(f"{out}: {len(entries):,} decisions. Put {how} in {REVIEWED!r}, for as many as you like.")
    return path
