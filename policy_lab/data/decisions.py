"""Labelled decisions as flat arrays: all that fitting and scoring see."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structured_policy import Fact, Policy, PolicyError, Schema, fold

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]

_ROWS_AT_ONCE = 1 << 12
SIZE_CLASSES = 32  # more than `size_classes` can give


class DataError(PolicyError):
    """Data that cannot be read or learnt from."""


def ranges(starts: Integers, counts: Integers) -> Integers:
    """The concatenation of `range(start, start + count)`."""
    return np.repeat(starts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())


def _scaled(rows: Floats, scale: Callable[[Floats], Floats], width: int) -> NDArray[np.float32]:
    """`scale(rows)`, a part at a time to bound the memory."""
    inputs = np.empty((len(rows), width), np.float32)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        inputs[part] = scale(rows[part])
    return inputs


def _recoded(rows: Floats, facts: Sequence[Fact], wanted: Sequence[Fact]) -> Floats:
    """The columns of `facts` as those of `wanted`. A fact or a category that the other side lacks is absent."""
    if tuple(facts) == tuple(wanted):
        return rows
    columns = {fold(fact.name): column for column, fact in enumerate(facts)}
    recoded = np.full((len(rows), len(wanted)), np.nan)
    for place, fact in enumerate(wanted):
        column = columns.get(fold(fact.name))
        if column is None:
            continue
        values = rows[:, column]
        if fact.type == "category":
            codes = {fold(name): code for code, name in enumerate(fact.categories)}
            table = np.array([*(codes.get(fold(name), np.nan) for name in facts[column].categories), np.nan])
            values = table[np.nan_to_num(values, nan=-1).astype(int)]
        recoded[:, place] = values
    return recoded


def size_classes(counts: Integers) -> Integers:
    """Counts in one class are within a factor of four, which bounds the padding where they share a batch."""
    return np.ceil(np.log2(np.maximum(counts, 2)) / 2).astype(np.int64)


def runs_of_equals(keys: Integers) -> list[Integers]:
    """For each distinct key from the lowest, the places that hold it."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else []


@dataclass(frozen=True)
class Objects:
    """The things that each decision sees and cannot choose, as a run of rows for each decision."""

    facts: tuple[Fact, ...]
    rows: Floats  # (objects, facts), raw
    counts: Integers  # (decisions,); a decision may have none

    @cached_property
    def starts(self) -> Integers:
        return np.cumsum(self.counts) - self.counts

    def take(self, chosen: Integers) -> "Objects":
        return Objects(self.facts, self.rows[ranges(self.starts[chosen], self.counts[chosen])], self.counts[chosen])

    def inputs(self, schema: Schema) -> NDArray[np.float32]:
        """(objects, object inputs)."""
        scale = partial(schema.scale_objects, scaling=schema.object_scaling_for(self.facts))
        return _scaled(self.rows, scale, len(schema.object_inputs))

    def padded(self, chosen: Integers, schema: Schema) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """Some decisions' inputs (decisions, objects, object inputs), and a mask that is false for the padding."""
        present = np.arange(self.counts[chosen].max()) < self.counts[chosen, None]
        inputs = np.zeros((*present.shape, len(schema.object_inputs)), np.float32)
        inputs[present] = self.take(chosen).inputs(schema)
        return inputs, present

    @staticmethod
    def join(parts: Sequence["Objects"]) -> "Objects":
        rows = np.concatenate([part.rows for part in parts])
        return Objects(parts[0].facts, rows, np.concatenate([part.counts for part in parts]))


@dataclass(frozen=True)
class Decisions:
    """Each decision is a run of rows, one for each of its options."""

    facts: tuple[Fact, ...]
    rows: Floats  # (rows, facts), raw
    counts: Integers  # (decisions,)
    option_names: tuple[str, ...]  # alphabetical
    options: Integers  # (rows,): indices into `option_names`
    labels: Floats  # (rows,): values if there is a temperature, and else probabilities
    groups: Integers  # (decisions,): a game's seed, an episode or a person
    temperature: float | None = None
    objects: Objects | None = None
    weights: Floats | None = None  # (decisions,): how much each counts; None is 1 for all
    ids: NDArray[Any] | None = None  # (decisions,): what the user's file calls each
    grades: Floats | None = None  # (rows,): relevance from 0 up, a click being 1; `labels` then hold their shares

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def starts(self) -> Integers:
        return np.cumsum(self.counts) - self.counts

    def take(self, chosen: Integers) -> "Decisions":
        rows = ranges(self.starts[chosen], self.counts[chosen])
        return replace(
            self,
            rows=self.rows[rows],
            options=self.options[rows],
            labels=self.labels[rows],
            counts=self.counts[chosen],
            groups=self.groups[chosen],
            objects=None if self.objects is None else self.objects.take(chosen),
            weights=None if self.weights is None else self.weights[chosen],
            grades=None if self.grades is None else self.grades[rows],
            ids=None if self.ids is None else self.ids[chosen],
        )

    @staticmethod
    def join(parts: Sequence["Decisions"]) -> "Decisions":
        """The parts must have the same facts. Their option names may differ."""
        fields = ["rows", "counts", "options", "labels", "groups"]
        fields += [name for name in ("weights", "ids", "grades") if getattr(parts[0], name) is not None]
        joined: dict[str, Any] = {name: np.concatenate([getattr(part, name) for part in parts]) for name in fields}
        if any(part.option_names != parts[0].option_names for part in parts):
            joined["option_names"], joined["options"] = _merged_options(parts)
        objects = [part.objects for part in parts if part.objects is not None]
        if objects:
            joined["objects"] = Objects.join(objects)
        return replace(parts[0], **joined)

    def parts(self, rows: int) -> Iterator["Decisions"]:
        """All the decisions in their order, about so many rows at a time."""
        for chosen in runs_of_equals(self.starts // rows):
            yield self.take(chosen)

    def without_facts(self) -> "Decisions":
        """Enough to measure scores by, in little memory."""
        return replace(self, facts=(), rows=self.rows[:, :0], objects=None)

    def relabelled(self, scores: Floats) -> "Decisions":
        """Labelled with the probabilities that `scores` give."""
        return replace(self, labels=np.exp(self.log_softmax(scores)), temperature=None, grades=None)

    def in_order_of_names(self) -> "Decisions":
        """With each decision's options in alphabetical order, so that the order of a file's rows changes nothing."""
        rows = self.rows_by_name()
        if (np.diff(rows) > 0).all():
            return self
        grades = None if self.grades is None else self.grades[rows]
        return replace(self, rows=self.rows[rows], options=self.options[rows], labels=self.labels[rows], grades=grades)

    def name_codes(self) -> Floats:
        """(rows,): the fact that holds the option's name; -1 where the name is unknown or no fact."""
        columns = [column for column, fact in enumerate(self.facts) if fact.source == "name"]
        return np.nan_to_num(self.rows[:, columns[0]], nan=-1) if columns else np.full(len(self.rows), -1.0)

    def under(self, schema: Schema) -> "Decisions":
        """With the schema's own facts as the columns, so that decisions from different sources can be joined."""
        schema.scaling_for(self.facts)  # refuses decisions that lack what the model reads
        objects = self.objects_for(schema)
        if objects is not None:
            objects = Objects(
                schema.object_facts, _recoded(objects.rows, objects.facts, schema.object_facts), objects.counts
            )
        return replace(self, facts=schema.facts, rows=_recoded(self.rows, self.facts, schema.facts), objects=objects)

    def at_temperature(self, temperature: float | None) -> "Decisions":
        """With another temperature, if one is given and the labels are values."""
        return self if None in (temperature, self.temperature) else replace(self, temperature=temperature)

    def each(self, reduction: np.ufunc, per_row: NDArray[Any]) -> NDArray[Any]:
        """(rows,) to (decisions,)."""
        return reduction.reduceat(per_row, self.starts)

    def spread(self, per_decision: NDArray[Any]) -> NDArray[Any]:
        """(decisions,) to (rows,)."""
        return np.repeat(per_decision, self.counts)

    def shortfall(self, per_row: Floats) -> Floats:
        """How far each row is below the best of its decision."""
        return self.spread(self.each(np.maximum, per_row)) - per_row

    def log_softmax(self, scores: Floats) -> Floats:
        shifted = -self.shortfall(scores.astype(np.float64))
        return shifted - self.spread(np.log(self.each(np.add, np.exp(shifted))))

    def targets(self) -> Floats:
        """The labels as probabilities."""
        return self.labels if self.temperature is None else np.exp(self.log_softmax(self.labels / self.temperature))

    def relative_weights(self) -> Floats:
        """(decisions,): the weights, with a mean of 1."""
        if self.weights is None or not self.weights.any():
            return np.full(len(self), float(self.weights is None))
        return self.weights / self.weights.mean()

    def rows_by_name(self) -> Integers:
        """Row numbers that put each decision's options in alphabetical order."""
        return np.lexsort((self.options, self.spread(np.arange(len(self), dtype=np.int32))))

    def best_rows(self, per_row: Floats, *, ties_by_name: bool = False) -> Integers:
        """Each decision's highest row. Ties go to the earliest row, or to the alphabetically first name."""
        total = len(per_row)
        order = np.arange(total) + (self.options.astype(np.int64) * total if ties_by_name else 0)
        return self.each(np.minimum, np.where(self.shortfall(per_row) == 0, order, np.iinfo(np.int64).max)) % total

    def inputs(self, schema: Schema) -> NDArray[np.float32]:
        """(rows, inputs)."""
        return _scaled(self.rows, partial(schema.scale, scaling=schema.scaling_for(self.facts)), len(schema.inputs))

    def objects_for(self, schema: Schema) -> Objects | None:
        """None if the model reads no objects."""
        if schema.has_objects and self.objects is None:
            raise DataError("the model reads objects, and these decisions have none; use the data that it was made for")
        return self.objects if schema.has_objects else None

    def _stacks(self, objects: Objects | None) -> Iterator[Integers]:
        """Decisions with the same number of options and a like number of objects, a few thousand rows at a time."""
        object_counts = np.zeros_like(self.counts) if objects is None else objects.counts
        for same in runs_of_equals(self.counts.astype(np.int64) * SIZE_CLASSES + size_classes(object_counts)):
            rows = len(same) * (int(self.counts[same[0]]) + int(object_counts[same].max()))
            yield from np.array_split(same, min(-(-rows // _ROWS_AT_ONCE), len(same)))

    def scores(self, policy: Policy) -> Floats:
        """(rows,): the scores that `Policy.decide` gives."""
        schema = policy.schema
        scaling = schema.scaling_for(self.facts)
        objects = self.objects_for(schema)
        scores = np.empty(len(self.rows))
        for chosen in self._stacks(objects):
            rows = self.starts[chosen, None] + np.arange(self.counts[chosen[0]])
            rows = np.take_along_axis(rows, self.options[rows].argsort(axis=1), axis=1)
            seen = () if objects is None else objects.padded(chosen, schema)
            scores[rows] = policy.score(schema.scale(self.rows[rows], scaling), *seen)
        return scores


def _merged_options(parts: Sequence[Decisions]) -> tuple[tuple[str, ...], Integers]:
    """The names in any part, each in its first spelling, and every row's index among them."""
    spelling = {fold(name): name for part in reversed(parts) for name in part.option_names}
    index = {key: number for number, key in enumerate(sorted(spelling))}
    options = [np.array([index[fold(name)] for name in part.option_names], np.int32)[part.options] for part in parts]
    return tuple(spelling[key] for key in index), np.concatenate(options)


def usual_gap(decisions: Decisions, per_row: Floats) -> float:
    """The median gap from a decision's best row down to its runner-up, leaving ties out."""
    shortfall = decisions.shortfall(per_row)
    gaps = decisions.each(np.minimum, np.where(shortfall > 0, shortfall, np.inf))
    gaps = gaps[np.isfinite(gaps)]
    return float(np.median(gaps)) if len(gaps) else 1.0


def fitted_temperature(decisions: Decisions) -> float:
    """A temperature on the scale of the values."""
    return usual_gap(decisions, decisions.labels) / 3
