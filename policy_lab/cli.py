"""The command line. Each command imports what it uses only when it runs."""

import argparse
import io
import json
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, redirect_stdout
from importlib import import_module
from typing import Any, NoReturn

import structured_policy
from policy_lab.flags import answering, columns, common, desktop, detecting, exploring, playing, recordings, sharing
from structured_policy import PolicyError

Parser = argparse.ArgumentParser

_STDOUT, _STDERR = 1, 2

_OPTIONAL_PACKAGES = (
    *("numba", "llvmlite", "loky", "pyarrow", "PIL", "tqdm", "torch", "threadpoolctl"),
    *("filelock", "lightgbm", "msgspec", "narwhals", "scipy", "python_calamine", "yaml", "pycocotools"),
    *("uvicorn", "backports", "onnx", "onnxscript", "onnxruntime", "av"),
)
_EXTRA_OF_PACKAGE = {
    **{"gymnasium": "gym", "ale_py": "atari", "flappy_bird_gymnasium": "flappy", "distributed": "cluster"},
    **dict.fromkeys(("mss", "pynput", "Xlib"), "desktop"),
}
_READ_TABLES = ("train", "explore")  # where they are given no game
_EXTRA_OF_COMMAND = {  # all others need "lab"
    **dict.fromkeys(("train", "train-detector", "draft-labels"), "train"),
    **{"serve": "serve", "export": "export"},
}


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
    "frames": ("write a game's pictures with the boxes of its objects, for a detector", playing.frames),
    "download": ("fetch a data set from the hub, or rebuild a game's and check it", playing.download),
    "train": ("make a model from a game or from your own decisions", playing.train),
    "draft-labels": ("write a recording's frames with sight's boxes, to correct", detecting.draft_labels),
    "train-detector": ("make a detector of objects from labelled frames", detecting.train_detector),
    "detect": ("find the objects in images with a detector", detecting.detect),
    "score": ("measure a model on labelled decisions", answering.score),
    "evaluate": ("play whole games and report their totals", playing.evaluate),
    "record": ("record play as pictures and keys, at any game on the screen or at one of --game", desktop.record),
    "play": ("let a model play on the real screen, or open a game in a window to play or watch", desktop.play),
    "review": ("turn recorded play into a file to correct", answering.review),
    "serve": ("answer requests over HTTP, as Ollama does", sharing.serve),
    "export": ("write a model as ONNX or JavaScript", sharing.export),
    "explore": ("write a page, or a GIF, that shows players at a game and why they choose", exploring.explore),
    "publish": ("upload a model or a data set to the Hugging Face hub", sharing.publish),
}


@contextmanager
def _prints_to_stderr() -> Iterator[None]:
    """Whatever a user's game prints, in this process or in a worker, must not mix with the results."""
    sys.stdout.flush()
    saved = os.dup(_STDOUT)
    os.dup2(_STDERR, _STDOUT)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(saved, _STDOUT)
        os.close(saved)


def _named_game(argv: Sequence[str]) -> str | None:
    scout = _Parser(add_help=False)
    scout.add_argument("--game", default=None)
    return scout.parse_known_args(argv)[0].game


def _add_game_settings(parser: Parser, name: str) -> None:
    from oracle.games import game_type

    with _prints_to_stderr():
        settings = game_type(name).declared_settings
    group = parser.add_argument_group(f"settings of {name}")
    for setting in settings:
        metavar = "|".join(map(str, setting.choices)) or ("NAME" if isinstance(setting.default, str) else "N")
        text = setting.help + (f" ({setting.default})" if setting.default != "" else "")
        try:
            group.add_argument(setting.flag, metavar=metavar, help=text.replace("%", "%%"))
        except argparse.ArgumentError:
            raise PolicyError(f"{name}: the command has a {setting.flag} of its own; rename that setting") from None


def _parse(argv: Sequence[str]) -> dict[str, Any]:
    parser = _Parser(prog="structured-policy", description="Turn a slow teacher into a tiny, fast option scorer.")
    parser.add_argument("--version", action="version", version=structured_policy.__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (summary, add_arguments) in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary[0].upper() + summary[1:] + ".")
        add_arguments(command)
        game = _named_game(argv) if argv and argv[0] == name else None
        if game and "--game" in command.format_usage():
            _add_game_settings(command, game)
        elif name in _READ_TABLES:  # only then, so that a game's setting may have the name of one of these flags
            columns.add_columns(command, schema=name == "train")
            if name == "train":
                recordings.add_recording_flags(command, training=True)
    return vars(parser.parse_args(argv))


def _run(argv: Sequence[str]) -> None:
    began = time.time()
    arguments = _parse(argv)
    name = arguments.pop("command").replace("-", "_")
    as_json = arguments.pop("json", False)
    if name == "predict":
        answering.run_predict(**arguments)
        return
    if name == "detect":
        import_module("policy_lab.detect").print_detections(**arguments)
        return
    if name in ("train", "train_detector"):
        arguments["began"] = began  # importing torch counts against --minutes
    module = import_module(f"policy_lab.{name}")
    with _prints_to_stderr() if "game" in arguments else nullcontext():
        result = getattr(module, name)(**arguments)
    if hasattr(module, "describe"):
        print(json.dumps(result) if as_json else module.describe(result))


def run_with_extra(extra: str, command: Callable[[], object]) -> int:
    """`exit_status`, with a missing extra as one more kind of one-line error."""

    def guarded() -> None:
        try:
            command()
        except ModuleNotFoundError as error:
            package = (error.name or "").partition(".")[0]
            if package not in (*_OPTIONAL_PACKAGES, *_EXTRA_OF_PACKAGE):
                raise
            fix = f'in the project\'s folder, run: pip install ".[{_EXTRA_OF_PACKAGE.get(package, extra)}]"'
            raise PolicyError(f"{package} is not installed; {fix}") from None

    return structured_policy.exit_status(guarded)


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a user's names may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = sys.argv[1:] if argv is None else argv
    extra = _EXTRA_OF_COMMAND.get("".join(arguments[:1]), "lab") + ",lab" * ("--compiled" in arguments)
    return run_with_extra(extra, lambda: _run(arguments))
