"""What an environment's actions and observations mean, from a docstring that is laid out as Gymnasium's own are."""

import inspect
import re
from collections.abc import Collection
from typing import Any

# A row "| 0 | Cart Position | ..." of a table, or an item "- 0: Push cart to the left" of a list.
_ENTRY = re.compile(r"^\s*(?:\|\s*(\d+)\s*\||[-*]\s*(\d+)\s*:)([^|\n]+)", re.MULTILINE)


def _numbered(environment: Any, heading: str, numbers: Collection[str]) -> dict[str, str]:
    """The entries under a heading, if they have just these numbers. Others describe another space than this one."""
    section = (inspect.getdoc(environment.unwrapped) or "").partition(f"## {heading}\n")[2].partition("\n## ")[0]
    entries = [(row or item, words.replace("`", "").strip()) for row, item, words in _ENTRY.findall(section)]
    return dict(entries) if sorted(number for number, _ in entries) == sorted(numbers) else {}


def action_notes(environment: Any, actions: Collection[str]) -> dict[str, str]:
    if environment.action_space != environment.unwrapped.action_space:
        return {}
    return _numbered(environment, "Action Space", actions)


def observation_notes(environment: Any, facts: Collection[str]) -> dict[str, str]:
    """`facts` are in the order of the flattened observation."""
    numbers = [str(number) for number in range(len(facts))]
    is_own = environment.observation_space == environment.unwrapped.observation_space
    found = _numbered(environment, "Observation Space", numbers) if is_own else {}
    return {
        fact: found.get(number, f"number {number} of the environment's observation")
        for number, fact in zip(numbers, facts, strict=True)
    }
