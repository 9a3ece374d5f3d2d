"""Flags that many commands share."""

from argparse import ArgumentParser as Parser

GAME_HELP = "a built-in game, module:Class, gym:ENV_ID or atari:NAME; with --help, lists its settings too"


def add_switch(parser: Parser, name: str, text: str) -> None:
    parser.add_argument(name, action="store_true", help=text)


def add_output(parser: Parser, kind: str) -> None:
    parser.add_argument("--out", required=True, metavar=kind, help="where to write")
    add_switch(parser, "--force", "replace what is there")


def add_model(parser: Parser) -> None:
    parser.add_argument("--model", help="a folder, a bundled name or a hub id (pacman)")


def add_detector(parser: Parser) -> None:
    text = "find the screen's objects with this, which train-detector made (a model's own, if it has one)"
    parser.add_argument("--detector", metavar="DIR", help=text)


def add_game_name(parser: Parser, *, required: bool = True) -> None:
    parser.add_argument("--game", required=required, help=GAME_HELP)
    text = "what a player is given: the game's facts, or what sight finds on its screen (facts, if it has any)"
    parser.add_argument("--see", metavar="facts|screen", help=text)
    add_detector(parser)


def add_game(parser: Parser, *, required: bool = True, cluster: bool = False) -> None:
    add_game_name(parser, required=required)
    parser.add_argument("--workers", type=int, metavar="N", help="cores to use (all)")
    if cluster:
        parser.add_argument("--scheduler", metavar="ADDRESS", help="play on this Dask cluster")
