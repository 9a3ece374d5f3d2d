"""Answer every decision of a table."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from policy_lab.data.tables.from_table import table_records
from policy_lab.data.tables.layout import TABLE_ENDINGS, Layout, is_table
from policy_lab.data.tables.reading import fact_names
from policy_lab.data.tables.sheet import read_sheet, write_sheet
from policy_lab.outputs import PathLike, output_path
from structured_policy import DEFAULT_MODEL, Policy, PolicyError, as_policy


def predict_table(
    table: PathLike,
    *,
    model: PathLike | Policy = DEFAULT_MODEL,
    revision: str | None = None,
    out: PathLike | None = None,
    force: bool = False,
    **columns: Any,
) -> Iterator[dict[str, Any]]:
    """Each decision's id, choice and probabilities, in the table's order. `out` gets the table with a new column."""
    if out is not None and not is_table(output_path(out, force)):
        raise PolicyError(f"{out}: the name must end in one of {', '.join(TABLE_ENDINGS)}")
    policy = as_policy(model, revision=revision)
    layout = Layout.from_flags(columns, policy.about.get("columns"))
    sheet = read_sheet(Path(table), layout)
    records = table_records(sheet, layout, labelled=False, needed=fact_names(policy.schema))
    decisions = records.under(policy.schema)
    scores = decisions.scores(policy)
    probabilities, chosen = np.exp(decisions.log_softmax(scores)), decisions.best_rows(scores, ties_by_name=True)
    ids = sheet.columns[sheet.require(layout.decision, "--decision")].take(records.order[decisions.starts]).to_pylist()
    if out is not None:
        header = "probability"
        while sheet.find(header):
            header = f"model_{header}"
        sheet.columns[header] = pa.array(probabilities[np.argsort(records.order)])
        write_sheet(output_path(out, force), sheet)

    def answer(number: int) -> dict[str, Any]:
        rows = slice(decisions.starts[number], decisions.starts[number] + decisions.counts[number])
        pairs = sorted(zip(decisions.options[rows].tolist(), probabilities[rows].tolist(), strict=True))
        return {
            "decision": ids[number].strip() if isinstance(ids[number], str) else ids[number],
            "choice": decisions.option_names[decisions.options[chosen[number]]],
            "probabilities": {decisions.option_names[option]: probability for option, probability in pairs},
        }

    return map(answer, np.argsort(records.order[decisions.starts]).tolist())
