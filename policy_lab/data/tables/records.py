"""Decisions as read from a table or a log, before their facts have a schema."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from policy_lab.data.decisions import DataError, Decisions, Floats, Integers, fitted_temperature
from policy_lab.data.tables.cells import Cells, Column, first
from structured_policy import MAX_OPTIONS, SHARED_PREFIX, Fact, Schema, fold, shown, suggest

_SUM_TOLERANCE = 0.05  # probabilities are often rounded


@dataclass
class Records:
    """`decisions` has no facts yet. Its rows are the rows `order` of the file, where the fact cells still are."""

    name: str
    decisions: Decisions
    order: Integers
    file_place: Callable[[int], str]
    facts: dict[str, Cells]
    sources: Mapping[str, str] | None = None  # a log says which facts are shared; a table does not
    left_out: dict[str, str] = field(default_factory=dict)  # name to reason

    def place(self, row: int) -> str:
        return self.file_place(int(self.order[row]))

    def fail_at(self, bad: np.ndarray, message: Callable[[int], str]) -> None:
        """Report the first bad row, if any."""
        if bad.any():
            raise DataError(f"{self.place(first(bad))}: {message(first(bad))}")

    def take_column(self, name: str, kind: str) -> Column:
        """Reads a fact in the decisions' order, and frees its cells."""
        column = self.facts.pop(name).read(kind)
        pa.default_memory_pool().release_unused()
        return column._replace(values=column.values[self.order])

    def varies(self, values: Floats) -> np.ndarray:
        """Which rows differ from the first of their decision."""
        firsts = self.decisions.spread(values[self.decisions.starts])
        return (values != firsts) & ~(np.isnan(values) & np.isnan(firsts))

    def check_options(self) -> None:
        each, names = self.decisions, self.decisions.option_names
        self.fail_at(each.options < 0, lambda _: "the option has no name; each row below the header is one option")
        limit = f"this decision is past the limit of {MAX_OPTIONS:,} options"
        self.fail_at(each.spread(each.counts > MAX_OPTIONS), lambda _: limit)
        keys = each.spread(np.arange(len(each))) * len(names) + each.options
        repeated = np.ones(len(keys), bool)
        repeated[np.unique(keys, return_index=True)[1]] = False
        mend = "keep one, or pass --group if decision ids start again in each episode"
        self.fail_at(repeated, lambda row: f"the option {shown(names[each.options[row]])} is repeated; {mend}")

    def set_labels(self, kind: str, labels: Floats) -> None:
        """Check labels of the kind "chosen", "probability" or "value"."""
        each = self.decisions
        if kind == "chosen":
            marks = each.spread(each.each(np.add, labels))
            self.fail_at(marks == 0, lambda _: "this decision has no chosen option; mark one")
            self.fail_at(
                (marks > 1) & (labels > 0), lambda row: f"this decision has {marks[row]:g} chosen options; mark one"
            )
        self.fail_at(np.isnan(labels), lambda _: f"the {kind} is missing")
        if kind == "probability":
            self.fail_at(labels < 0, lambda row: f"expected a probability from 0 to 1, got {labels[row]:g}")
            sums = each.spread(each.each(np.add, labels))
            self.fail_at(
                np.abs(sums - 1) > _SUM_TOLERANCE,
                lambda row: f"this decision's probabilities sum to {sums[row]:g}, not 1",
            )
            labels = labels / sums
        self.decisions = replace(each, labels=labels)
        if kind == "value":
            self.decisions = replace(self.decisions, temperature=fitted_temperature(self.decisions))

    def _recode(self, fact: Fact, column: Column, what: str) -> Floats:
        known = {fold(name): float(code) for code, name in enumerate(fact.categories)}
        codes = np.array([*(known.get(fold(name), -1.0) for name in column.categories), np.nan])
        values = codes[np.nan_to_num(column.values, nan=-1).astype(np.int64)]
        if fact.source == "name" and not fact.required:
            return np.where(values < 0, np.nan, values)

        def unseen(row: int) -> str:
            name = column.categories[int(column.values[row])]
            return f"{what} {shown(name)} was not seen in training; {suggest(name, fact.categories)}"

        self.fail_at(values < 0, unseen)
        return values

    def _fact_values(self, fact: Fact, name: str | None) -> Floats:
        each = self.decisions
        if fact.source == "name":
            return self._recode(fact, Column("category", each.options * 1.0, each.option_names), "the option")
        if name is None:
            if self.sources is None or (fact.required and not fact.nullable):
                raise DataError(
                    f"{self.name}: the model's fact {fact.name!r} is missing; {suggest(fact.name, self.facts)}"
                )
            return np.full(len(self.order), np.nan)
        as_booleans = fact.type == "number" and self.sources is None and self.facts[name].guess_type() == "boolean"
        column = self.take_column(name, "boolean" if as_booleans else fact.type)
        values = self._recode(fact, column, f"the {name!r}") if fact.type == "category" else column.values
        if fact.required and not fact.nullable:
            self.fail_at(np.isnan(values), lambda _: f"{name!r} is empty, which the model never saw; fill it in")
        if fact.minimum is not None:
            self.fail_at(values < fact.minimum, lambda _: f"{name!r} must be {fact.minimum:g} or more")
        if fact.source == "shared":
            self.fail_at(self.varies(values), lambda _: f"{name!r} must be the same for all options of a decision")
        return values

    def under(self, schema: Schema) -> Decisions:
        """The decisions with a model's facts. A table may have further columns; a request may not."""
        names = {fold(name): name for name in self.facts}
        rows = np.empty((len(self.order), len(schema.facts)))
        for column, fact in enumerate(schema.facts):
            name = names.get(fold(fact.name)) or names.get(fold(fact.name).removeprefix(SHARED_PREFIX))
            rows[:, column] = self._fact_values(fact, name if name in self.facts else None)
        return replace(self.decisions, facts=schema.facts, rows=rows)
