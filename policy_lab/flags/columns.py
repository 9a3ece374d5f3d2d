"""Flags that say what the columns of a table, or the fields of a log, are."""

from argparse import ArgumentParser as Parser

_PARTS = {
    "decision": "the decision's id (decision)",
    "option": "the option's name (option)",
    "group": "a person or an episode, whose decisions stay in one split (an id that looks like one)",
    "weight": "how much each decision counts",
    "available": "says whether an option is on offer (available)",
}
_LABELS = {
    "chosen": "the label: marks or names the one chosen option",
    "value": "the label: each option's value, the higher the better",
    "probability": "the label: each option's probability",
    "clicks": "the label: marks any number of chosen options",
    "relevance": "the label: each option's grade, from 0 up",
    "label": "the label of plain rows, or one of several usual labels",
}
_FACTS = {
    "ignore": "not facts",
    "category": "numbers that are codes",
    "number": "quantities that look like codes",
    "keep": "facts that look like ids, weights or labels",
}


def add_columns(parser: Parser, *, labels: bool = True, schema: bool = False) -> None:
    """`schema` adds the flags that matter only when a model is made."""
    group = parser.add_argument_group("columns of a table, or fields of a log")
    for name, text in (_PARTS | _LABELS if labels else _PARTS).items():
        group.add_argument(f"--{name}", metavar="NAME", help=text)
    for name, text in _FACTS.items() if schema else ():
        group.add_argument(f"--{name}", action="extend", nargs="+", metavar="NAME", help=text)
    text = "a wide table's options, each after the code that its label has for it"
    group.add_argument("--options", action="extend", nargs="+", metavar="CODE=NAME", help=text)
    group.add_argument("--plain", action="store_true", help="each row is a decision, and no column is one option's")
    group.add_argument("--missing", action="extend", nargs="+", metavar="N", help="numbers that mean a missing value")
    group.add_argument("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark, if that is unclear")
    group.add_argument("--sheet", metavar="NAME", help="of a workbook: its name, or its number from 1")
