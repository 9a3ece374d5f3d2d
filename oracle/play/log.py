"""The decisions that are kept from a game. Shared facts and objects are stored once for a decision."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oracle.contract import Game
from oracle.jit.compiler import inlined
from oracle.jit.native import native
from oracle.play.question import Question
from oracle.schema import Array, as_state
from structured_policy import Schema

NOTE = np.dtype(
    [
        *((name, np.int64) for name in ("count", "object_count", "choice", "time", "failed")),
        *((name, np.float64) for name in ("reward", "log_probability")),
    ]
)
_USED = np.dtype([(name, np.int64) for name in ("decisions", "rows", "objects")])
_USUAL_ROWS = 64  # options or objects of a decision


def split_columns(schema: Schema) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The columns of the shared facts, and those of each option's own."""
    is_shared = np.array([fact.source == "shared" for fact in schema.facts])
    return np.flatnonzero(is_shared), np.flatnonzero(~is_shared)


class Kept(NamedTuple):
    """Decisions in the order played. A row is one option of one of them."""

    notes: NDArray[np.void]  # (decisions,) of NOTE
    shared: Array  # (decisions, shared facts)
    own: Array  # (rows, own facts)
    values: Array  # (rows,): the teacher's, where one was asked
    objects: Array  # (objects, object facts)
    names: NDArray[np.object_]  # (rows,), but empty where the game declares its names

    @staticmethod
    def join(parts: Sequence["Kept"]) -> "Kept":
        return parts[0] if len(parts) == 1 else Kept(*map(np.concatenate, zip(*parts, strict=True)))

    def only(self, chosen: NDArray[np.bool_]) -> "Kept":
        """The decisions where `chosen` is true."""
        rows = np.repeat(chosen, self.notes["count"])
        objects = self.objects[np.repeat(chosen, self.notes["object_count"])]
        names = self.names[rows] if len(self.names) else self.names
        return Kept(self.notes[chosen], self.shared[chosen], self.own[rows], self.values[rows], objects, names)

    def rows(self, schema: Schema) -> Array:
        """(rows, facts), with the shared facts repeated."""
        shared_columns, own_columns = split_columns(schema)
        rows = np.empty((len(self.own), len(schema.facts)))
        rows[:, shared_columns] = np.repeat(self.shared, self.notes["count"], axis=0)
        rows[:, own_columns] = self.own
        return rows

    def by_decision(self, per_row: NDArray[Any]) -> list[NDArray[Any]]:
        return np.split(per_row, np.cumsum(self.notes["count"]))[:-1]

    def objects_by_decision(self) -> list[Array]:
        return np.split(self.objects, np.cumsum(self.notes["object_count"]))[:-1]

    def states(self, schema: Schema) -> Iterator[dict[str, Any]]:
        """Each decision as a request's state."""
        parts = self.by_decision(self.rows(schema)), self.by_decision(self.names), self.objects_by_decision()
        for rows, names, objects in zip(*parts, strict=True):
            yield as_state(schema, rows, names.tolist(), objects)


class Log(NamedTuple):
    """Room for the arrays of `Kept`, which the play loop fills from the front."""

    used: NDArray[np.void]  # (1,) of _USED
    notes: NDArray[np.void]
    shared: Array
    own: Array
    values: Array
    objects: Array
    shared_columns: NDArray[np.int64]
    own_columns: NDArray[np.int64]


def new_log(game: Game, capacity: int) -> Log:
    """Room for `capacity` usual decisions, and for one of any size."""
    shared_columns, own_columns = split_columns(game.schema)
    rows = capacity * min(game.option_limit, _USUAL_ROWS) + game.option_limit
    objects = capacity * min(game.object_limit, _USUAL_ROWS) + game.object_limit
    return Log(
        np.zeros(1, _USED),
        np.zeros(capacity, NOTE),
        np.empty((capacity, len(shared_columns))),
        np.empty((rows, len(own_columns))),
        np.empty(rows),
        np.empty((objects, len(game.schema.object_facts))),
        shared_columns,
        own_columns,
    )


def empty_out(log: Log, names: Sequence[str]) -> Kept:
    decisions, rows, objects = log.used[0].tolist()
    log.used[0] = 0
    return Kept(
        log.notes[:decisions].copy(),
        log.shared[:decisions].copy(),
        log.own[:rows].copy(),
        log.values[:rows].copy(),
        log.objects[:objects].copy(),
        np.array(names, object),
    )


@inlined
def _keep_facts(log: Log, question: Question, count: int, values: Array) -> None:
    used = log.used[0]
    for index in range(len(log.shared_columns)):
        log.shared[used["decisions"], index] = question.facts[0, log.shared_columns[index]]
    for row in range(count):
        log.values[used["rows"] + row] = values[row]
        for index in range(len(log.own_columns)):
            log.own[used["rows"] + row, index] = question.facts[row, log.own_columns[index]]
    for row in range(question.object_count[0]):
        for column in range(question.objects.shape[1]):
            log.objects[used["objects"] + row, column] = question.objects[row, column]


@native
def keep(
    log: Log,
    question: Question,
    count: int,
    values: Array,
    choice: int,
    time: int,
    failed: bool,
    reward: float,
    log_probability: float,
) -> bool:
    """Add a decision that has been played. Returns whether the log has room for another."""
    _keep_facts(log, question, count, values)
    used = log.used[0]
    note = log.notes[used["decisions"]]
    note["count"] = count
    note["object_count"] = question.object_count[0]
    note["choice"] = choice
    note["time"] = time
    note["failed"] = failed
    note["reward"] = reward
    note["log_probability"] = log_probability
    used["decisions"] += 1
    used["rows"] += count
    used["objects"] += question.object_count[0]
    return (
        used["decisions"] < len(log.notes)
        and used["rows"] + len(question.facts) <= len(log.own)
        and used["objects"] + len(question.objects) <= len(log.objects)
    )
