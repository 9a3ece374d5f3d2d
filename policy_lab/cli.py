"""The command line. Each command imports what it uses only when it runs."""

import argparse
import json
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, NoReturn

import structured_policy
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


def _flag(parser: Parser, name: str, text: str) -> None:
    parser.add_argument(name, action="store_true", help=text)


def _output(parser: Parser, kind: str) -> None:
    parser.add_argument("--out", required=True, metavar=kind, help="where to write")
    _flag(parser, "--force", "replace what is there")


def _model(parser: Parser) -> None:
    parser.add_argument("--model", help="a folder, a bundled name or a hub id (pacman)")


def _game_name(parser: Parser, *, required: bool = True) -> None:
    text = "a built-in game, module:Class or gym:ENV_ID; with --help, lists its settings too"
    parser.add_argument("--game", required=required, help=text)


def _game(parser: Parser, *, required: bool = True, cluster: bool = False) -> None:
    _game_name(parser, required=required)
    parser.add_argument("--workers", type=int, metavar="N", help="cores to use (all)")
    if cluster:
        parser.add_argument("--scheduler", metavar="ADDRESS", help="play on this Dask cluster")


def _recipe(parser: Parser) -> None:
    parser.add_argument("--recipe", help="one of the game's recipes, or a TOML file (default)")
    parser.add_argument("--teacher", help="module:function or a decision server's URL, in place of the search")


def _columns(parser: Parser, *, labels: bool = True, schema: bool = False) -> None:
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


def _predict(parser: Parser) -> None:
    structured_policy.add_predict_arguments(parser, "--data")
    parser.add_argument("--out", metavar="FILE", help="write a table back, with a column of probabilities")
    _flag(parser, "--force", "replace what is there")
    _columns(parser, labels=False)


def _run_predict(request: str, model: str, revision: str | None = None, **table_options: Any) -> None:
    from policy_lab.tables.layout import is_table

    # A .txt file holds requests, unless the options say that it is a table.
    if not table_options and (not is_table(request) or request.lower().endswith(".txt")):
        structured_policy.print_predictions(request, model, revision)
        return
    if not is_table(request):
        raise PolicyError(f"--{next(iter(table_options))} goes with a table (CSV, TSV or Parquet)")
    from policy_lab.predict import predict_table

    answers = predict_table(request, model=model, revision=revision, **table_options)
    if "out" not in table_options:
        sys.stdout.writelines(json.dumps(answer, default=str) + "\n" for answer in answers)


def _collect(parser: Parser) -> None:
    _game(parser, cluster=True)
    _output(parser, "DIR")
    _recipe(parser)
    parser.add_argument("--decisions", type=int, metavar="N", help="the size of the training split (the recipe's)")
    _flag(parser, "--resume", "go on with the collection in --out")


def _train(parser: Parser) -> None:
    _game(parser, required=False, cluster=True)
    parser.add_argument("--data", metavar="PATH", help="a table, JSON Lines, or a data set's folder or hub id")
    _output(parser, "DIR")
    _recipe(parser)
    parser.add_argument("--from", dest="start", metavar="MODEL", help="continue from this model")
    parser.add_argument("--minutes", type=float, metavar="N", help="stop early, keeping the best model so far")
    _flag(parser, "--resume", "go on with the run in --out")
    parser.add_argument("--device", help="cpu, cuda or cuda:N (CUDA if there is one)")
    parser.add_argument("--seed", type=int, help="the training seed (the recipe's)")
    _columns(parser, schema=True)


def _score(parser: Parser) -> None:
    _model(parser)
    parser.add_argument(
        "--data", required=True, metavar="PATH", help="labelled decisions, in any form that train takes"
    )
    parser.add_argument("--split", choices=("train", "validation", "test"), help="of a data set (test)")
    _columns(parser)
    _flag(parser, "--json", "print JSON")


def _evaluate(parser: Parser) -> None:
    _game(parser, cluster=True)
    parser.add_argument("--player", required=True, help="a model, random, first, rule, oracle, URL or module:function")
    parser.add_argument("--seeds", help="such as 100-109 (the default) or 1,5,9")
    parser.add_argument("--record", metavar="FILE", help="write each question and answer as JSON Lines")
    _flag(parser, "--force", "replace the recording")
    _flag(parser, "--json", "print JSON")


def _download(parser: Parser) -> None:
    parser.add_argument("--repo", metavar="owner/name", help="a data set on the hub")
    parser.add_argument("--revision", help="a branch, tag or commit of it")
    _game(parser, required=False)
    parser.add_argument("--card", metavar="FILE", help="a data card whose hashes the data must match")
    _output(parser, "DIR")


def _review(parser: Parser) -> None:
    parser.add_argument("recording", help="what 'evaluate --record' wrote, or any log of requests with choices")
    _output(parser, "FILE")


def _serve(parser: Parser) -> None:
    parser.add_argument(
        "--model", dest="models", action="append", metavar="[NAME=]MODEL", help="may be repeated (pacman)"
    )
    parser.add_argument("--port", type=int, metavar="N", help="0 takes any free port (11434, as Ollama does)")
    parser.add_argument("--host", help="the address to listen on (127.0.0.1)")
    origins = "a site whose pages may call, besides localhost; may be repeated; * is any"
    parser.add_argument("--allow-origin", dest="origins", action="append", metavar="ORIGIN", help=origins)
    _flag(parser, "--compiled", "answer with the compiled scorer, which needs the extra lab")


def _export(parser: Parser) -> None:
    _model(parser)
    _output(parser, "FILE.onnx|FILE.js")


def _explore(parser: Parser) -> None:
    _game(parser, required=False)
    parser.add_argument("--data", metavar="PATH", help="labelled decisions to show, in place of a game")
    players = "as for evaluate; give several to compare them"
    parser.add_argument(
        "--player", dest="players", action="extend", nargs="+", required=True, metavar="P", help=players
    )
    parser.add_argument("--seeds", help="the games to replay (100-102); a GIF shows the first")
    parser.add_argument("--score-seeds", metavar="SEEDS", help="the games behind the plot of scores (100-299)")
    parser.add_argument("--clip", metavar="FROM-TO", help="the seconds of play that a GIF shows (0-12)")
    _output(parser, "FILE.html|FILE.gif")


def _publish(parser: Parser) -> None:
    parser.add_argument("path", help="a model, a data set or an explorer page")
    parser.add_argument("repo_id", metavar="owner/name")
    _flag(parser, "--private", "make the repository private")
    _flag(parser, "--dry-run", "list what would be uploaded, and contact nobody")


# Each command is the function of its name in the module of its name.
_COMMANDS: dict[str, tuple[str, Callable[[Parser], None]]] = {
    "predict": ("answer requests, or the decisions of a table", _predict),
    "check": ("say whether a game keeps the contract", _game_name),
    "collect": ("play a game, label its decisions and write a data set", _collect),
    "download": ("fetch a data set from the hub, or rebuild a game's and check it", _download),
    "train": ("make a model from a game or from your own decisions", _train),
    "score": ("measure a model on labelled decisions", _score),
    "evaluate": ("play whole games and report their totals", _evaluate),
    "review": ("turn recorded play into a file to correct", _review),
    "serve": ("answer requests over HTTP, as Ollama does", _serve),
    "export": ("write a model as ONNX or JavaScript", _export),
    "explore": ("write a page, or a GIF, that shows players at a game and why they choose", _explore),
    "publish": ("upload a model or a data set to the Hugging Face hub", _publish),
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
        _run_predict(**arguments)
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
