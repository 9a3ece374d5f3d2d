"""Finds a column that gives the label away: one that was filled in after the choice was made."""

import numpy as np

from policy_lab.data.decisions import Decisions, Floats
from policy_lab.data.tables.cells import Column
from structured_policy import fold

_FEWEST_DECISIONS = 20  # with fewer, an honest fact could do it by chance
_NEARLY_ALWAYS = 0.98


class LeakTest:
    """A fact that only ranks the options within each decision, as a price may, is no leak.

    A leak needs no comparing: one fixed test of a row's own value picks the chosen rows out.
    """

    def __init__(self, decisions: Decisions) -> None:
        self.decisions = decisions
        self.contested = decisions.counts > 1
        self.labels = decisions.labels if decisions.grades is None else decisions.grades
        self.best = decisions.best_rows(decisions.labels)
        self.chosen = np.zeros(len(decisions.labels), bool)
        self.chosen[self.best] = True
        if decisions.grades is not None:
            self.chosen = decisions.grades > 0
        self.soft = not np.isin(self.labels, (0, 1)).all()

    def _picks_out_the_chosen(self, passes: np.ndarray) -> bool:
        right = self.decisions.each(np.logical_and, passes == self.chosen)
        return bool(right[self.contested].mean() >= _NEARLY_ALWAYS)

    def _restates_the_label(self, values: Floats) -> bool:
        """Whether it rises or falls with a soft label throughout."""
        step = max(len(values) // 20_000, 1)
        values = values[::step]
        labels = self.labels[::step]
        if np.isnan(values).any() or np.ptp(values) == 0 or np.ptp(labels) == 0:
            return False
        ranks = [np.searchsorted(np.sort(each), each) for each in (values, labels)]
        return bool(abs(np.ravel(np.corrcoef(np.array(ranks)))[1]) > 0.9995)

    def _names_the_choice(self, column: Column) -> bool:
        """Whether it holds the chosen option's name, or a number that stands for it."""
        values = column.values[self.best]
        picked = self.decisions.options[self.best]
        kinds = np.unique(picked)
        if np.isnan(values).any() or len(kinds) < 2:
            return False
        if column.type == "category":
            codes = {fold(name): code for code, name in enumerate(self.decisions.option_names)}
            named = np.array([codes.get(fold(name), -1) for name in column.categories])[values.astype(int)]
            return bool((named == picked).mean() >= _NEARLY_ALWAYS)
        distinct, codes_of_values = np.unique(values, return_inverse=True)
        pairs = np.unique(codes_of_values * (kinds[-1] + 1) + picked)
        return len(distinct) == len(pairs) == len(kinds) > 2

    def gives_away(self, column: Column, shared: bool) -> bool:
        if self.contested.sum() < _FEWEST_DECISIONS:
            return False
        if shared:
            return self._names_the_choice(column)
        values = column.values
        absent = np.isnan(values)
        tests = [absent, ~absent] if absent.any() else []
        if column.type == "category":
            codes = np.nan_to_num(values, nan=len(column.categories)).astype(int)
            tests.append((np.bincount(codes, self.chosen) > np.bincount(codes) / 2)[codes])
        elif (self.chosen & ~absent).any():
            low, high = np.quantile(values[self.chosen & ~absent], [0.01, 0.99])
            tests += [values >= low, values <= high, (values >= low) & (values <= high)]
        # A fact of the option itself (a car has no waiting time) may mark an option that always wins.
        varied = np.bincount(self.decisions.options[self.best[self.contested]]).max() < 0.9 * self.contested.sum()
        if varied and any(map(self._picks_out_the_chosen, tests)):
            return True
        return self.soft and column.type == "number" and self._restates_the_label(values)
