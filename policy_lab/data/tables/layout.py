"""Which columns or fields play which part."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from structured_policy import fold

TABLE_ENDINGS = (".csv", ".tsv", ".tab", ".txt", ".parquet")
REVIEWED = "reviewed"
OUTCOME = "outcome"  # what `review` adds for the reader, under this name or prefix


def is_table(path: object) -> bool:
    return Path(str(path)).suffix.lower() in TABLE_ENDINGS


@dataclass(frozen=True)
class Layout:
    decision: str = "decision"
    option: str = "option"
    chosen: str | None = None  # at most one of these four names the label
    value: str | None = None
    probability: str | None = None
    label: str | None = None  # one of the usual names, or a column of chosen marks
    group: str | None = None
    ignore: tuple[str, ...] = ()
    category: tuple[str, ...] = ()  # numbers that are codes
    keep: tuple[str, ...] = ()  # facts, though they look like ids or like the label
    decimal: str | None = None

    @classmethod
    def from_flags(cls, flags: Mapping[str, Any], remembered: Mapping[str, Any] | None = None) -> "Layout":
        """A list of names may be one text with commas. `remembered` is what a model was trained with."""
        given = {name: value for name, value in (remembered or {}).items() if name in REMEMBERED}
        if any(name in flags for name in LABEL_FLAGS):
            given = {name: value for name, value in given.items() if name not in LABEL_FLAGS}
        given |= flags
        for name in ("ignore", "category", "keep"):
            texts = [given[name]] if isinstance(given.get(name), str) else given.get(name, ())
            given[name] = tuple(fold(part) for text in texts for part in text.split(",") if part.strip())
        return cls(**given)

    def remembered(self) -> dict[str, str]:
        return {name: getattr(self, name) for name in REMEMBERED if getattr(self, name)}

    def named_label(self) -> tuple[str, str] | None:
        """The flag that names the label, and the name."""
        return next(((flag, getattr(self, flag)) for flag in LABEL_FLAGS if getattr(self, flag)), None)


LABEL_FLAGS = ("chosen", "value", "probability", "label")
REMEMBERED = ("decision", "option", *LABEL_FLAGS, "group")
