"""Which columns or fields play which part: what the flags say, and what a model remembers."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

from policy_lab.data.decisions import DataError
from structured_policy import Policy, Schema, fold, shown, suggest

REVIEWED = "reviewed"
OUTCOME = "outcome"  # what `review` adds for the reader, under this name or prefix
OBJECTS = "objects"
LABEL_FLAGS = ("chosen", "value", "probability", "clicks", "relevance", "label")
AVAILABLE_NAMES = ("available", "availability", "avail", "av", "is_available")

_NAME_LISTS = ("ignore", "category", "number", "keep")


def _as_list(given: Any) -> list[str]:
    """A list may also be one text with commas."""
    texts = [given] if isinstance(given, (str, int, float)) else given
    return [part.strip() for text in texts for part in str(text).split(",") if part.strip()]


def _as_options(given: Any) -> dict[str, str]:
    if isinstance(given, Mapping):
        return {str(code): str(name) for code, name in given.items()}
    pairs = [text.partition("=") for text in _as_list(given)]
    return {code.strip(): name.strip() or code.strip() for code, _, name in pairs}


def _as_codes(given: Any) -> tuple[float, ...]:
    try:
        return tuple(map(float, _as_list(given)))
    except ValueError:
        raise DataError(f"--missing: expected numbers such as -999, got {shown(given)}") from None


@dataclass(frozen=True)
class Layout:
    """Each field but the last two is the flag of its name."""

    decision: str | None = None
    option: str | None = None
    chosen: str | None = None  # at most one of these six names the label
    value: str | None = None
    probability: str | None = None
    clicks: str | None = None
    relevance: str | None = None
    label: str | None = None  # one of the usual names, or a column that says what was chosen
    group: str | None = None
    weight: str | None = None
    available: str | None = None
    options: Mapping[str, str] = field(default_factory=dict)  # a wide table's codes, and the options they stand for
    plain: bool = False  # one row a decision, and every column a shared fact
    ignore: tuple[str, ...] = ()
    category: tuple[str, ...] = ()  # numbers that are codes
    number: tuple[str, ...] = ()  # quantities, though they look like codes
    keep: tuple[str, ...] = ()  # facts, though they look like ids, weights or the label
    missing: tuple[float, ...] = ()  # numbers that stand for a missing value
    decimal: str | None = None
    sheet: str | int | None = None

    schema: Schema | None = None  # the model's, if there is one
    remembered: Mapping[str, Any] = field(default_factory=dict)  # how that model's own data was laid out

    @classmethod
    def from_flags(cls, flags: Mapping[str, Any], model: Policy | None = None) -> "Layout":
        known = [each.name for each in fields(cls)][:-2]
        given = {name: value for name, value in flags.items() if value is not None}
        for name in given.keys() - set(known):
            raise DataError(f"unknown setting {name!r}; {suggest(name, known)}")
        labels = [name for name in LABEL_FLAGS if name in given]
        if len(labels) > 1:
            raise DataError(f"--{labels[0]} and --{labels[1]} both name the label; keep one")
        if given.get("decimal", ".") not in (".", ","):
            raise DataError(f"--decimal: expected . or , and got {shown(given['decimal'])}")
        for name in _NAME_LISTS:
            given[name] = tuple(map(fold, _as_list(given.get(name, ()))))
        given["options"] = _as_options(given.get("options", ()))
        given["missing"] = _as_codes(given.get("missing", ()))
        if model is None:
            return cls(**given)
        return cls(**given, schema=model.schema, remembered=model.about.get("columns") or {})

    def names_for(self, part: str, *usual: str) -> list[str]:
        """The names that a part's column may have, the likeliest first. A flag leaves no other choice."""
        if given := getattr(self, part):
            return [given]
        remembered = [self.remembered[part]] if self.remembered.get(part) else []
        if part in ("decision", "option"):  # only another part, or a model's fact, takes these names away
            flags = (*LABEL_FLAGS, "decision", "option")
            taken = [getattr(self, flag) or self.remembered.get(flag) or "" for flag in flags]
            return remembered + [name for name in usual if name not in (*map(fold, taken), *self._model_facts)]
        return remembered + [name for name in usual if not self.is_spoken_for(name)]

    @cached_property
    def _model_facts(self) -> set[str]:
        return {fold(fact.name) for fact in self.schema.facts if fact.source != "name"} if self.schema else set()

    def is_fact(self, name: str) -> bool:
        """Whether the user or the model says that this column is a fact, whatever it looks like."""
        return fold(name) in self._model_facts or fold(name) in (*self.keep, *self.category, *self.number)

    def is_spoken_for(self, name: str) -> bool:
        """Whether a flag or the model gives this column a part, so that its name says nothing."""
        flags = (*LABEL_FLAGS, "decision", "option", "group", "weight", "available")
        named = [fold(getattr(self, flag) or "") for flag in flags]
        return self.is_fact(name) or fold(name) in (*self.ignore, *named)

    def named_label(self) -> tuple[str, str] | None:
        """The flag that names the label, and the name."""
        return next(((flag, getattr(self, flag)) for flag in LABEL_FLAGS if getattr(self, flag)), None)

    def remembered_label(self) -> tuple[str, str] | None:
        return next(((flag, self.remembered[flag]) for flag in LABEL_FLAGS if self.remembered.get(flag)), None)
