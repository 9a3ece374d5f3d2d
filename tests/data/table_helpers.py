"""What the tests of reading share. No model is trained: random weights also show whether facts are read alike."""

import numpy as np
from helpers import random_policy
from trips import as_text, trips

from policy_lab.data.tables.reading import read_labelled
from policy_lab.predict import predict_table

ROWS = trips(60)
CLEAN = as_text(ROWS)
TAKEN = {row["decision"]: row["option"] for row in ROWS if row["chosen"]}


def save(path, content):
    """`content` is bytes, text, or rows as dictionaries."""
    content = as_text(content) if isinstance(content, list) else content
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(path, content=None, model=None, **flags):
    return read_labelled(path if content is None else save(path, content), flags, model)


def as_seen_by_training(found):
    decisions = found.decisions
    order = np.lexsort((decisions.options, decisions.spread(np.arange(len(decisions)))))
    inputs = decisions.inputs(found.schema)[order]
    groups = np.unique(decisions.groups, return_inverse=True)[1]
    return inputs.tolist(), decisions.labels[order].tolist(), decisions.counts.tolist(), groups.tolist()


def with_column(name, cell, rows=ROWS):
    """`cell` takes a row's index and the row."""
    return [{**row, name: cell(number, row)} for number, row in enumerate(rows)]


def without(*names, rows=ROWS):
    return [{key: value for key, value in row.items() if key not in names} for row in rows]


def facts(found):
    return {fact.name: fact for fact in found.schema.facts}


def values(found, name):
    return found.decisions.rows[:, list(facts(found)).index(name)]


def model_of(found):
    policy = random_policy(found.schema)
    policy.about = {"columns": found.columns}
    return policy


def answers(path, content, model, **flags):
    return list(predict_table(save(path, content), model=model, **flags))
