"""Decisions as read from a table or a log, before their facts have a schema."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from policy_lab.data.decisions import DataError, Decisions, Floats, Integers
from policy_lab.data.tables.cells import Cells, Column, Place, first


class ObjectCells(NamedTuple):
    facts: dict[str, Cells]  # a row for each object
    counts: Integers  # (decisions,)


@dataclass
class Records:
    """The rows of `decisions` are the rows `order` of the cells in `facts`. It has no facts of its own yet."""

    name: str
    decisions: Decisions
    order: Integers
    cell_place: Place
    facts: dict[str, Cells]
    sources: Mapping[str, str] | None = None  # a log says which facts are shared; a table does not
    objects: ObjectCells | None = None
    grouped: bool = False  # whether the decisions' groups are people or episodes
    left_out: dict[str, str] = field(default_factory=dict)  # name to reason
    notes: list[str] = field(default_factory=list)  # for the user
    to_remember: dict[str, Any] = field(default_factory=dict)  # for the model, to read later files alike

    def place(self, row: int) -> str:
        return self.cell_place(int(self.order[row]))

    def fail_at(self, bad: np.ndarray, message: Callable[[int], str]) -> None:
        """Report the first bad row, if any."""
        if bad.any():
            raise DataError(f"{self.place(first(bad))}: {message(first(bad))}")

    def in_order(self, column: Column) -> Column:
        pa.default_memory_pool().release_unused()  # the cells that it was read from may be gone by now
        return column._replace(values=column.values[self.order])

    def positions(self) -> Integers:
        """(decisions,): 0 for the first decision of the file, 1 for the next, and so on."""
        return self.order[self.decisions.starts].argsort().argsort()

    def varies(self, values: Floats | Integers) -> np.ndarray:
        """Which rows differ from the first of their decision."""
        firsts = self.decisions.spread(values[self.decisions.starts])
        return (values != firsts) & ~(np.isnan(values) & np.isnan(firsts))
