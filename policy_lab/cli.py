"""The command line. Each command imports what it uses only when it runs."""

import argparse
import json
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, NoReturn

import structured_policy
from policy_lab.flags import answering, common, exploring, playing, sharing
from structured_policy import PolicyError

Parser = argparse.ArgumentParser

_OPTIONAL_PACKAGES = (
    *("numba", "llvmlite", "loky", "pyarrow", "PIL", "tqdm", "torch", "threadpoolctl"),
    *("uvicorn", "backports", "onnx", "onnxscript", "onnxruntime"),
)
_EXTRA_OF_PACKAGE = {"gymnasium": "gym", "flappy_bird_gymnasium": "flappy", "distributed": "cluster"}
_EXTRA_OF_COMMAND = {"train": "train", "serve": "serve", "export": "export"}  # all others need "lab"


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options, allow_abbrev=False, argument_default=argparse.SUPPRESS)

    def error(self, message: str) -> NoReturn:
        raise PolicyError(f"{message} (see '{self.prog} --help')")


# Each command is the function of its name in the module of its name.
_COMMANDS: dict[str, tuple[str, Callable[[Parser], None]]] = {
    "predict": ("answer requests, or the decisions of a table", answering.predict),
    "check": ("say whether a game keeps the contract", common.add_game_name),
    "collect": ("play a game, label its decisions and write a data set", playing.collect),
    "download": ("fetch a data set from the hub, or rebuild a game's and check it", playing.download),
    "train": ("make a model from a game or from your own decisions", playing.train),
    "score": ("measure a model on labelled decisions", answering.score),
    "evaluate": ("play whole games and report their totals", playing.evaluate),
    "review": ("turn recorded play into a file to correct", answering.review),
    "serve": ("answer requests over HTTP, as Ollama does", sharing.serve),
    "export": ("write a model as ONNX or JavaScript", sharing.export),
    "explore": ("write a page, or a GIF, that shows players at a game and why they choose", exploring.explore),
    "publish": ("upload a model or a data set to the Hugging Face hub", sharing.publish),
}


def _add_game_settings(parser: Parser, argv: Sequence[str]) -> None:
    scout = _Parser(add_help=False)
    scout.add_argument("--game", default=None)
    if name := scout.parse_known_args(argv)[0].game:
        from oracle.games import game_type

        group = parser.add_argument_group(f"settings of {name}")
        for setting in game_type(name).declared_settings:
            metavar = "|".join(setting.choices) or ("NAME" if isinstance(setting.default, str) else "N")
            text = setting.help + (f" ({setting.default})" if setting.default != "" else "")
            try:
                group.add_argument(setting.flag, metavar=metavar, help=text.replace("%", "%%"))
            except argparse.ArgumentError:
                raise PolicyError(f"{name}: the command has a {setting.flag} of its own; rename that setting") from None


def _run(argv: Sequence[str]) -> None:
    parser = _Parser(prog="structured-policy", description="Turn a slow teacher into a tiny, fast option scorer.")
    parser.add_argument("--version", action="version", version=structured_policy.__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (summary, add_arguments) in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary[0].upper() + summary[1:] + ".")
        add_arguments(command)
        if argv and argv[0] == name and "--game" in command.format_usage():
            _add_game_settings(command, argv)
    arguments = vars(parser.parse_args(argv))
    name, as_json = arguments.pop("command"), arguments.pop("json", False)
    if name == "predict":
        answering.run_predict(**arguments)
        return
    module = import_module(f"policy_lab.{name}")
    result = getattr(module, name)(**arguments)
    if hasattr(module, "describe"):
        print(json.dumps(result) if as_json else module.describe(result))


def run_with_extra(extra: str, command: Callable[[], object]) -> int:
    """`exit_status`, with a missing extra as one more kind of one-line error."""

    def guarded() -> None:
        try:
            command()
        except ModuleNotFoundError as error:
            if (package := (error.name or "").partition(".")[0]) not in (*_OPTIONAL_PACKAGES, *_EXTRA_OF_PACKAGE):
                raise
            mend = f'in the project\'s folder, run: pip install ".[{_EXTRA_OF_PACKAGE.get(package, extra)}]"'
            raise PolicyError(f"{package} is not installed; {mend}") from None

    return structured_policy.exit_status(guarded)


def main(argv: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if argv is None else argv
    extra = _EXTRA_OF_COMMAND.get("".join(arguments[:1]), "lab") + ",lab" * ("--compiled" in arguments)
    return run_with_extra(extra, lambda: _run(arguments))
