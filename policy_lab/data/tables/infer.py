"""Infers a schema from a user's own decisions."""

import re
from dataclasses import replace

import numpy as np

from policy_lab.data.decisions import DataError, Decisions, Objects
from policy_lab.data.inputs import MOST_INPUTS_A_CATEGORY, infer_inputs, infer_object_inputs
from policy_lab.data.tables import codes
from policy_lab.data.tables.cells import MOST_CODES, Cells, Column, Place, first
from policy_lab.data.tables.ids import is_id_name
from policy_lab.data.tables.layout import AVAILABLE_NAMES, OBJECTS, Layout
from policy_lab.data.tables.leaks import LeakTest
from policy_lab.data.tables.records import Records
from structured_policy import SHARED_PREFIX, Fact, Schema, fold, shown

MAX_CATEGORIES = 10_000
_FEWEST_REPEATS = 5  # names recur if each is seen so often on average

_is_date = re.compile(
    r"\d{4}[-/.]\d\d?[-/.]\d\d?([T ].*)?|\d\d?[-/.]\d\d?[-/.]\d{2,4}( .*)?|\d\d?[ -]\w{3,9}[ -]\d{2,4}"
    r"|\w{3,9} \d\d?, \d{4}"
).fullmatch
_is_weight_name = re.compile(
    r"((sample|sampling|survey|case|obs|person|hh|final|design|expansion|freq|[pfa])[\W_]?)?(weights?|wgt|wght|wt)"
).fullmatch
# Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese put no spaces between words.
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uff66-\uff9f]")


def _word_count(text: str) -> float:
    return max(len(text.split()), len(_UNSPACED.findall(text)) / 2.5)


def _reason_to_leave_out(name: str, column: Column, count: int, place: Place) -> str | None:
    """For a column of categories that has been filled in `count` times."""
    if all(map(_is_date, column.categories[:100])):
        return "a date"
    words = np.median([_word_count(text) for text in column.categories[:1000]])
    rarely_repeats = len(column.categories) > max(count / 2, 8) or len(column.categories) > MAX_CATEGORIES
    if (rarely_repeats and words > 1) or words > 8:
        row = first(~np.isnan(column.values))
        raise DataError(
            f"{place(row)}: {name!r} holds text like {shown(column.categories[int(column.values[row])])}, "
            f"and free text is not a fact; turn it into numbers or categories, or pass --ignore {name}"
        )
    return "an id" if rarely_repeats else None


def _is_row_number(records: Records, column: Column, count: int) -> bool:
    steps = np.diff(column.values[np.argsort(records.order)]) if count > 50 else np.array([-1])
    return bool(np.isin(steps, (0, 1)).all() and steps.sum() == count - 1)


def _check_categories(name: str, column: Column, place: Place) -> None:
    """Otherwise "train." would silently become a category of its own beside "train"."""
    known = {fold(category): category for category in column.categories}
    for code, category in enumerate(column.categories):
        bare = fold(category).rstrip(".,;:!")
        if bare != fold(category) and bare in known:
            problem = f"{shown(category)} looks like a slip for {shown(known[bare])}"
            raise DataError(f"{place(first(column.values == code))}: {problem} in {name!r}; spell them alike")


def _name_column(records: Records) -> tuple[Fact, Column] | None:
    each = records.decisions
    names = each.option_names
    is_needed = not records.facts or "wide" in records.to_remember
    if len(names) < 2 or (not is_needed and len(each.options) < _FEWEST_REPEATS * len(names)):
        return None
    values = each.options.astype(np.float64)
    _check_categories("option", Column("category", values, names), records.place)
    closed = len(names) <= MOST_INPUTS_A_CATEGORY
    if not closed:  # a catalogue: only its commonest names are inputs, and new ones may come
        common = np.sort(np.argsort(-np.bincount(each.options), kind="stable")[:MOST_INPUTS_A_CATEGORY])
        if np.isin(each.options, common).mean() < 0.5:
            return None
        values = np.where(np.isin(each.options, common), np.searchsorted(common, each.options), np.nan)
        names = tuple(names[index] for index in common)
    title = "option name" if "option" in map(fold, records.facts) else "option"
    return Fact(title, "name", "category", required=closed, categories=names), Column("category", values, names)


def _without_missing_codes(records: Records, layout: Layout, name: str, column: Column) -> Column:
    found = codes.MissingCodes() if fold(name) in layout.number else codes.missing_codes(column.values)
    if records.sources is not None:  # a model that is served must read requests as it read the log
        if found.sure:
            records.notes.append(f"{name!r} holds {codes.listed(found.sure)}; if that means missing, log null instead.")
        return column
    sure = tuple(code for code in found.sure if code not in layout.missing)
    if sure:
        records.notes.append(f"{name!r}: {codes.listed(sure)} is read as missing; --number {name} keeps it a number.")
    doubtful = tuple(code for code in found.doubtful if code not in layout.missing)
    if doubtful:
        records.notes.append(codes.doubt(name, doubtful))
    missing = [*sure, *layout.missing] if fold(name) not in layout.number else []
    if not missing:
        return column
    records.to_remember.setdefault("missing", {})[name] = missing
    return column._replace(values=np.where(np.isin(column.values, missing), np.nan, column.values))


def _check_quoted_numbers(records: Records, name: str, cells: Cells, column: Column) -> None:
    """In JSON, "12.5" is text. It would silently become a category, or be left out as an id."""
    if len(column.categories) < 2 or codes.is_code_name(name) or is_id_name(name):
        return
    if cells.written_numbers_share() < 0.9 or cells.has_leading_zeros():
        return
    are_whole = all(map(str.isdecimal, column.categories))
    if are_whole and min(map(len, column.categories)) > 6:
        return  # ids
    if are_whole and len(column.categories) <= MOST_CODES:
        records.notes.append(f"{name!r} holds numbers in quotes, which are read as categories.")
        return
    fix = f"; log numbers without quotes, or pass --category {name} or --ignore {name}"
    cells.refuse(~np.isnan(column.values), "a number or a name", fix)


def _read_column(records: Records, layout: Layout, name: str, cells: Cells) -> Column:
    """As the type that the flags name, or that its cells show."""
    kind = "category" if fold(name) in layout.category else "number" if fold(name) in layout.number else None
    if kind is None:
        kind = cells.guess_type()
        if kind == "number" and codes.holds_codes(cells):
            kind = "category"
            records.notes.append(f"{name!r} is read as codes; --number {name} reads it as quantities.")
    column = cells.read(kind)
    if cells.typed and kind == "category" and not layout.is_fact(name):
        _check_quoted_numbers(records, name, cells, column)
    if kind == "category" and layout.missing and records.sources is None:
        records.to_remember.setdefault("missing", {})[name] = list(layout.missing)
        return column.without(codes.listed(layout.missing).split())
    if kind != "number":
        return column
    if cells.unit:
        records.to_remember.setdefault("units", {})[name] = cells.unit
    if cells.unit and not cells.is_money:
        reading = "fractions: 12% is 0.12" if cells.unit == "%" else "minutes: 1:30 is 90"
        records.notes.append(f"{name!r} is read as {reading}.")
    return _without_missing_codes(records, layout, name, column)


def _least_value(records: Records, name: str, column: Column) -> float | None:
    """A bound that makes the model refuse a request with a negative code for missing, which only tables may hold."""
    below = [code for code in records.to_remember.get("missing", {}).get(name, ()) if code < 0]
    is_clear = column.type == "number" and below and max(below) + 1 <= np.nanmin(column.values)
    return max(below) + 1 if is_clear else None


def _emptiness(column: Column) -> str | None:
    if np.isnan(column.values).all():
        return "empty"
    return "constant" if np.ptp(column.values) == 0 else None


def _check_fact(records: Records, layout: Layout, name: str, column: Column, shared: bool) -> None:
    if shared and fold(name) == "options":
        raise DataError(f"{records.name}: a request keeps its options under {name!r}; rename that column")
    _check_categories(name, column, records.place)
    if len(column.categories) > MAX_CATEGORIES:
        raise DataError(f"{records.name}: {name!r} is past the limit of {MAX_CATEGORIES:,} categories")
    if layout.is_fact(name):
        return
    if records.sources and not shared and fold(name) in AVAILABLE_NAMES and np.isin(column.values, (0, 1)).all():
        raise DataError(
            f"{records.name}: every option of a request is on offer, whatever {name!r} says; leave unavailable "
            f"options out of the log, or pass --keep {name} if it is a fact"
        )
    if column.type != "number":
        return
    if shared and records.sources is None and _is_weight_name(fold(name)) and not layout.weight:
        raise DataError(
            f"{records.name}: {name!r} may say how much each decision counts; "
            f"pass --weight {name} if so, or --keep {name} if it is a fact"
        )
    if codes.may_hold_codes(name, column.values):
        records.notes.append(f"{name!r} is read as quantities; if its numbers are codes, pass --category {name}")


def _infer_fact(records: Records, layout: Layout, name: str, leaks: LeakTest) -> tuple[Fact, Column] | str:
    """The fact, or the reason why the column is none."""
    column = records.in_order(_read_column(records, layout, name, records.facts.pop(name)))
    absent = np.isnan(column.values)
    shared = records.sources[name] == "shared" if records.sources else not records.varies(column.values).any()
    count = int((~absent[records.decisions.starts] if shared else ~absent).sum())
    reason = _emptiness(column)
    if not reason and not layout.is_fact(name):
        if column.type == "category":
            reason = _reason_to_leave_out(name, column, count, records.place)
        elif _is_row_number(records, column, count):
            reason = "a row number"
    if reason:
        return reason
    _check_fact(records, layout, name, column, shared)
    if fold(name) not in layout.keep and leaks.gives_away(column, shared):
        raise DataError(
            f"{records.name}: {name!r} gives the label away; leave it out with --ignore {name}, "
            f"or pass --keep {name} if it is known before the choice is made"
        )
    source = "shared" if shared else "option"
    least = _least_value(records, name, column)
    return Fact(name, source, column.type, not absent.any(), minimum=least, categories=column.categories), column


def _infer_objects(records: Records, layout: Layout) -> Objects | None:
    """Names of the objects' facts that are left out are noted with "objects." in front."""
    if records.objects is None:
        return None
    prefix = f"{OBJECTS}."
    bare = {
        flag: tuple(name.removeprefix(prefix) for name in getattr(layout, flag))
        for flag in ("category", "number", "keep")
    }
    layout = replace(layout, category=bare["category"], number=bare["number"], keep=bare["keep"])
    columns: dict[str, Column] = {}
    reasons: dict[str, str | None] = {}
    for name, cells in sorted(records.objects.facts.items(), key=lambda item: fold(item[0])):
        columns[name] = column = _read_column(replace(records, sources={}), layout, name, cells)
        reasons[name] = _emptiness(column)
        if reasons[name] or layout.is_fact(name):
            continue
        if is_id_name(name):
            reasons[name] = "an id"
        elif column.type == "category":
            reasons[name] = _reason_to_leave_out(name, column, int((~np.isnan(column.values)).sum()), cells.place)
    # Objects that are all alike can still be counted.
    kept = [name for name in columns if not reasons[name]] or [name for name in columns if reasons[name] == "constant"]
    if not kept:
        records.left_out[OBJECTS] = "they have no facts"
        return None
    records.left_out |= {prefix + name: str(reasons[name]) for name in columns if name not in kept}
    facts = []
    for name in kept:
        column = columns[name]
        _check_categories(name, column, records.objects.facts[name].place)
        facts.append(Fact(name, "object", column.type, not np.isnan(column.values).any(), categories=column.categories))
    return Objects(tuple(facts), np.column_stack([columns[name].values for name in kept]), records.objects.counts)


def _ignored(records: Records, has_objects: bool) -> list[str]:
    """The keys that a request may hold beside the facts."""
    names = {name.removeprefix(SHARED_PREFIX) for name in records.left_out}
    return sorted({name.removeprefix(f"{OBJECTS}.") for name in names} if has_objects else names)


def infer_schema(records: Records, layout: Layout) -> tuple[Schema, Decisions]:
    """Also notes in `records` each column that is no fact and why, and any doubts."""
    for name in [name for name in records.facts if is_id_name(name) and not layout.is_fact(name)]:
        del records.facts[name]
        records.left_out[name] = "an id"
    named = _name_column(records)
    found = [named] if named else []
    leaks = LeakTest(records.decisions)
    for name in sorted(records.facts, key=fold):
        result = _infer_fact(records, layout, name, leaks)
        if isinstance(result, str):
            records.left_out[name] = result
        else:
            found.append(result)
    facts = tuple(fact for fact, _ in found)
    if all(fact.source == "shared" for fact in facts):
        raise DataError(f"{records.name}: nothing tells the options apart; give them facts, or names that recur")

    rows = np.empty((len(records.order), len(facts)), order="F")
    for index in range(len(facts)):
        rows[:, index] = found.pop(0)[1].values  # each is freed once it is copied
    objects = _infer_objects(records, layout)
    decisions = replace(records.decisions, facts=facts, rows=rows, objects=objects)
    inputs = infer_inputs(decisions)
    if objects is None:
        return Schema(facts, inputs, _ignored(records, False)), decisions
    return Schema(facts, inputs, _ignored(records, True), objects.facts, infer_object_inputs(objects)), decisions
