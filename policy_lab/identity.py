"""What must be the same for a stopped run to go on."""

import hashlib
import inspect
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from oracle.check import fingerprint
from oracle.contract import Game
from oracle.games import is_built_in
from oracle.play.teachers import FunctionTeacher, ModelTeacher, Teacher
from policy_lab.client import ServerTeacher
from structured_policy import DETECTOR_FILE, Policy, PolicyError

_WORDS = {
    "game_version": "version of the game",
    "settings": "choice of settings",
    "facts": "list of facts",
    "files": "content in a file that a setting names",
    "rules": "game: its first decisions now go differently",
    "teacher_digest": "teacher",
    "start": "model to continue from",
    "data": "data set",
}


def digest(content: str | bytes) -> str:
    """Paths and addresses are recorded only so, since a data set or a model may be published."""
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()[:16]


def weights_digest(policy: Policy) -> str:
    return digest(b"".join(tensor.tobytes() for tensor in policy.weights.values()))


def _plain_values(value: Any) -> str:
    """Other objects have no text that is the same in the next process."""
    try:
        return json.dumps(value, sort_keys=True, default=lambda each: type(each).__name__)
    except (TypeError, ValueError):
        return type(value).__name__


def _function_text(function: Any) -> str:
    if isinstance(function, partial):
        return _function_text(function.func) + _plain_values([function.args, function.keywords])
    definition = function if inspect.isroutine(function) else type(function)
    parts = [f"{definition.__module__}.{definition.__qualname__}"]
    with suppress(OSError, TypeError):  # typed at a prompt, or built in
        parts.append(inspect.getsource(definition))
    if inspect.isfunction(function):
        # Only what cannot change while it runs: a list that it appends to is no setting.
        outer = inspect.getclosurevars(function)
        values = [*function.__code__.co_consts, *outer.nonlocals.values(), *outer.globals.values()]
        parts.append(_plain_values([value for value in values if isinstance(value, (str, int, float, tuple))]))
        parts.append(_plain_values([function.__code__.co_names, function.__defaults__]))
    return "\n".join(parts)


def _teacher_text(teacher: Teacher | None) -> str:
    if isinstance(teacher, ServerTeacher):
        return teacher.address
    if isinstance(teacher, ModelTeacher):
        return weights_digest(teacher.policy)
    if isinstance(teacher, FunctionTeacher):
        return _function_text(teacher.function)
    return teacher.kind if teacher else "search"


def _named_files(game: Game) -> dict[str, str]:
    values = [*game.settings.values()]
    for variant in game.variety:
        for value in variant.values():
            values += value if isinstance(value, (list, tuple)) else [value]
    paths = [os.path.expanduser(value) for value in values if isinstance(value, str)]
    return {digest(path): digest(Path(path).read_bytes()) for path in paths if os.path.isfile(path)}


def run_identity(game: Game, teacher: Teacher | None, recipe: Mapping[str, Any]) -> dict[str, Any]:
    identity = {
        "game": game.name,
        "game_version": game.version,
        "settings": game.settings,
        "facts": [fact.name for fact in (*game.schema.facts, *game.schema.object_facts)],
        "files": _named_files(game),
        "rules": None if is_built_in(game) else fingerprint(game),  # a built-in game's version speaks for them
        "teacher": teacher.kind if teacher else "search",
        "teacher_digest": digest(_teacher_text(teacher)),
        "recipe": recipe,
    }
    if game.sees_screen:  # first, since another detector also changes how the first decisions go
        identity = {"detector": digest(game.model_files().get(DETECTOR_FILE, b"")), **identity}
    return json.loads(json.dumps(identity, default=str))


def check_same_run(folder: Path, stored: Mapping[str, Any], identity: Mapping[str, Any]) -> None:
    for key, value in identity.items():
        if stored.get(key, value) != value:
            what = _WORDS.get(key, "recipe or seed" if key == "recipe" else key)
            raise PolicyError(f"{folder} was started with another {what}; pass the same to resume, or --force")
