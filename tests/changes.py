"""Requests with one thing changed, which may or may not leave them valid."""

import copy

from helpers import json_values
from hypothesis import strategies as st

_KEYS = ["", " up", "Up", "a", "B", "State", "Options", "Questions", "Criteria", "options", "objects", "Objects", "id"]
_VALUES = [True, 1, 1.0, 0, -1, None, "Fish", "ROCK", ["rock"], [], {}, [{}], float("nan"), float("inf"), 1e308]


def _dicts_in(value):
    if isinstance(value, list):
        return [each for inner in value for each in _dicts_in(inner)]
    return [value, *_dicts_in(list(value.values()))] if isinstance(value, dict) and value else []


@st.composite
def changed(draw, request):
    request = copy.deepcopy(request)
    part = draw(st.sampled_from(_dicts_in(request)[:8]))
    key = draw(st.sampled_from(sorted(part)))
    change = draw(st.sampled_from(["drop", "set", "set", "rename", "add"]))
    if change == "set":
        part[key] = draw(st.sampled_from(_VALUES) | json_values)
    elif change == "drop":
        del part[key]
    else:
        new_key = draw(st.sampled_from([*_KEYS, key.upper()]))
        part[new_key] = part.pop(key) if change == "rename" else part[key]
    return request
