"""The flags of record and play."""

from argparse import ArgumentParser as Parser

from policy_lab.flags.common import add_switch


def _add_game(parser: Parser) -> None:
    text = "a built-in game, module:Class, gym:ENV_ID or atari:NAME; with --help, lists its settings too"
    parser.add_argument("--game", help=text)
    parser.add_argument("--player", help="a model, random, first, rule, oracle, URL or module:function (a person)")
    parser.add_argument("--seeds", help="the games to play, such as 1000-1009 (new ones each time)")
    parser.add_argument("--reaction-ms", type=float, metavar="N", help="how late the player's keys take effect (0)")
    parser.add_argument("--noise", type=float, metavar="SHARE", help="of the player's moves that are random (0)")


def record(parser: Parser) -> None:
    parser.add_argument("--out", required=True, metavar="DIR", help="the recording to add takes to")
    _add_game(parser)
    parser.add_argument("--minutes", type=float, metavar="N", help="of play (until Esc; 10 for a --player)")
    add_switch(parser, "--json", "print JSON")
