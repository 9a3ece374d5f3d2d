"""The columns that boosted trees read. A tree sees one option at a time, so these also describe its rivals."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from policy_lab.data.decisions import Decisions, Floats
from structured_policy import Schema

_MOST_COMPARED_FACTS = 100
_MOST_COLUMNS_BY_NAME = 400


class Gap(NamedTuple):
    """How far an option's fact is from the highest (`sign` 1) or the lowest (-1) in its decision."""

    fact: str
    sign: int


class TreeFeatures:
    def __init__(self, decisions: Decisions, schema: Schema, by_name: bool) -> None:
        facts = decisions.facts
        self._schema = schema
        # Centred, so that large values survive single precision.
        self._centers = [
            float(np.nanmin(values)) if fact.type == "number" else 0
            for fact, values in zip(facts, decisions.rows.T, strict=True)
        ]
        compared = [column for column, fact in enumerate(facts) if (fact.source, fact.type) == ("option", "number")]
        self._compared = compared if len(compared) <= _MOST_COMPARED_FACTS else []
        # What the first columns hold.
        self.gaps = [Gap(facts[column].name, sign) for column in self._compared for sign in (1, -1)]
        self._name_column = next((column for column, fact in enumerate(facts) if fact.source == "name"), 0)
        names = len(facts[self._name_column].categories) if facts[self._name_column].source == "name" else 0
        columns_by_name = names * (len(facts) - 1 + len(self._compared))
        self._names = names if by_name and columns_by_name <= _MOST_COLUMNS_BY_NAME else 0
        self._width = len(self.gaps) + len(self._compared) + 1 + (columns_by_name if self._names else 0)

    def _relative_columns(self, decisions: Decisions) -> Iterator[Floats]:
        for column in self._compared:
            values = decisions.rows[:, column]
            yield decisions.spread(decisions.each(np.fmax, values)) - values
            yield values - decisions.spread(decisions.each(np.fmin, values))
        for column in self._compared:
            values = decisions.rows[:, column]
            known = np.maximum(decisions.each(np.add, np.isfinite(values).astype(int)), 1)
            yield values - decisions.spread(decisions.each(np.add, np.nan_to_num(values)) / known)
        yield decisions.spread(decisions.counts)

    def _columns_by_name(self, decisions: Decisions) -> Iterator[Floats]:
        """Each fact on one name's rows alone, and each named option's facts on all of its rivals' rows.

        A shared fact has no effect of its own within a decision, so a tree would never find its effect on one option.
        """
        names = decisions.rows[:, self._name_column]
        masks = [names == name for name in range(self._names)]
        for column, center in enumerate(self._centers):
            if column == self._name_column:
                continue
            values = decisions.rows[:, column] - center
            for mask in masks:
                own = np.where(mask, values, np.nan)
                yield own
                if column in self._compared:
                    yield decisions.spread(decisions.each(np.fmax, own))

    def __call__(self, decisions: Decisions) -> NDArray[np.float32]:
        features = np.empty((len(decisions.rows), self._width + len(self._schema.inputs)), np.float32, order="F")
        for index, values in enumerate(chain(self._relative_columns(decisions), self._columns_by_name(decisions))):
            features[:, index] = values
        features[:, self._width :] = decisions.inputs(self._schema)
        return features
