"""Flags that say what the columns of a table, or the fields of a log, are."""

from argparse import ArgumentParser as Parser


def add_columns(parser: Parser, *, labels: bool = True, schema: bool = False) -> None:
    group = parser.add_argument_group("columns of a table, or fields of a log")
    single = {"decision": "the decision's id (decision)", "option": "the option's name (option)"}
    if labels:
        single |= {
            "chosen": "the label: marks the chosen option",
            "value": "the label: each option's value, the higher the better",
            "probability": "the label: each option's probability",
            "label": "the label, where a file has several of the usual ones",
        }
    for name, text in (single | {"group": "an episode or person, whose decisions stay in one split"}).items():
        group.add_argument(f"--{name}", metavar="NAME", help=text)
    several = {
        "ignore": "not facts",
        "category": "numbers that are codes",
        "keep": "facts that look like ids or labels",
    }
    for name, text in several.items() if schema else ():
        group.add_argument(f"--{name}", action="extend", nargs="+", metavar="NAME", help=text)
    group.add_argument("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark, if that is unclear")
