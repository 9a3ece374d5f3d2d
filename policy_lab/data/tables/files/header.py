"""Finds the header among the first rows of a table, below any titles."""

from collections.abc import Sequence
from typing import NamedTuple

from policy_lab.data.tables import numerals
from policy_lab.data.tables.layout import Layout
from structured_policy import fold

HEAD_ROWS = 100  # how far down the header is looked for


class Header(NamedTuple):
    row: int
    clues: int  # 2 if it names the decision and the option, 1 if it names the label, and else 0


def find_header(rows: Sequence[Sequence[str]], layout: Layout) -> Header | None:
    """The first row that names the columns we look for, or else the first that is about as full as any."""
    texts = [[fold(cell) for cell in row if cell.strip()] for row in rows[:HEAD_ROWS]]
    decision = set(map(fold, layout.names_for("decision", "decision")))
    option = set(map(fold, layout.names_for("option", "option")))
    for index, row in enumerate(texts):
        if decision.intersection(row) and option.intersection(row):
            return Header(index, 2)
    fullest = max(map(len, texts), default=0)
    if not fullest:
        return None
    label = layout.named_label() or layout.remembered_label()
    labels = {"chosen", "choice", "label", *([fold(label[1])] if label else [])}
    for index, row in enumerate(texts):
        if labels.intersection(row) and 2 * len(row) > fullest:
            return Header(index, 1)
    # The column of row numbers may have no name, so the header may be one cell short.
    full = [index for index, row in enumerate(texts) if len(row) >= max(fullest - 1, min(fullest, 2))]
    in_words = [index for index in full if not any(numerals.parse(cell, ".") for cell in texts[index])]
    return Header((in_words or full)[0], 0)
