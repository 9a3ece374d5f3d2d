"""Answer every decision of a table or a DataFrame, and say what a change of a fact would do."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from policy_lab.data.decisions import Floats
from policy_lab.data.tables.changes import Changes, as_changes, changed, shares
from policy_lab.data.tables.files.frames import collected, with_columns
from policy_lab.data.tables.files.kinds import is_frame
from policy_lab.data.tables.files.writing import TABLE_ENDINGS, write_sheet
from policy_lab.data.tables.reading import Unlabelled, read_unlabelled
from policy_lab.outputs import PathLike, new_file, output_path, say
from structured_policy import DEFAULT_MODEL, Policy, PolicyError, as_policy, fold


class _Answers:
    """A model's answers to a table: as it is and, if there are changes, after them."""

    def __init__(self, table: Unlabelled, policy: Policy, changes: list[str]) -> None:
        self.table = table
        decisions = table.decisions
        scores = {"": decisions.scores(policy)}
        if changes:
            scores["_after"] = changed(decisions, changes).scores(policy)
        # Both by the ending of their names in the output.
        self.probabilities = {ending: np.exp(decisions.log_softmax(each)) for ending, each in scores.items()}
        self.chosen = {ending: decisions.best_rows(each, ties_by_name=True) for ending, each in scores.items()}

    def new_columns(self) -> dict[str, Floats]:
        """A column of probabilities, or in a wide table one for each option. An unavailable option gets 0."""
        sheet = self.table.sheet
        endings = [f".{option}" for option in self.table.wide_options] or [""]
        taken = set(map(fold, sheet.columns))
        columns: dict[str, Floats] = {}
        for when, probabilities in self.probabilities.items():
            name = f"probability{when}"
            while any(fold(name + ending) in taken for ending in endings):
                name = f"model_{name}"
            values = np.zeros((len(sheet), len(endings)))
            values.flat[self.table.cells] = probabilities
            columns |= {name + ending: column for ending, column in zip(endings, values.T, strict=True)}
        return columns

    def write(self, out: PathLike, force: bool) -> None:
        sheet = self.table.sheet
        added = {name: pa.array(values) for name, values in self.new_columns().items()}
        with new_file(out, force) as draft:
            write_sheet(draft, replace(sheet, columns=sheet.columns | added))

    def as_frame(self, frame: Any) -> Any:
        return with_columns(frame, self.new_columns(), self.table.sheet.numbers - 1)

    def one_by_one(self) -> Iterator[dict[str, Any]]:
        decisions = self.table.decisions
        names = decisions.option_names
        assert decisions.ids is not None
        ids = decisions.ids.tolist()
        for number in np.argsort(self.table.positions).tolist():
            rows = slice(decisions.starts[number], decisions.starts[number] + decisions.counts[number])
            answer = {"decision": ids[number]}
            for when, probabilities in self.probabilities.items():
                pairs = sorted(zip(decisions.options[rows].tolist(), probabilities[rows].tolist(), strict=True))
                answer[f"choice{when}"] = names[decisions.options[self.chosen[when][number]]]
                answer[f"probabilities{when}"] = {names[option]: probability for option, probability in pairs}
            yield answer


def _answer(
    table: Any, policy: Policy, change: Changes, out: PathLike | None, force: bool, columns: dict[str, Any]
) -> _Answers:
    if out is not None and output_path(out, force).suffix.lower() not in TABLE_ENDINGS:
        raise PolicyError(f"{out}: the name must end in one of {', '.join(TABLE_ENDINGS)}")
    found = read_unlabelled(table, columns, policy)
    for note in found.notes:
        say(note)
    answers = _Answers(found, policy, as_changes(change))
    if out is not None:
        answers.write(out, force)
    return answers


def predict_table(
    table: Any,
    *,
    model: PathLike | Policy = DEFAULT_MODEL,
    revision: str | None = None,
    change: Changes = (),
    out: PathLike | None = None,
    force: bool = False,
    **columns: Any,
) -> Any:
    """For a file, an iterator over each decision's id, choice and probabilities, in the table's order.

    For a DataFrame, a new one with the probabilities added, which is also what `out` gets.
    With a `change`, each answer is also given after it, under a name that ends in `_after`.
    """
    table = collected(table) if is_frame(table) else table
    answers = _answer(table, as_policy(model, revision=revision), change, out, force, columns)
    return answers.as_frame(table) if is_frame(table) else answers.one_by_one()


def predict_shares(
    table: Any,
    change: Changes,
    *,
    model: PathLike | Policy = DEFAULT_MODEL,
    revision: str | None = None,
    out: PathLike | None = None,
    force: bool = False,
    **columns: Any,
) -> dict[str, dict[str, float]]:
    """Each option's share `before` and `after` a change, such as "cost[car]*1.1"."""
    answers = _answer(table, as_policy(model, revision=revision), change, out, force, columns)
    before = answers.probabilities[""]
    return shares(answers.table.decisions, before=before, after=answers.probabilities.get("_after", before))
