"""The flags of record and play."""

from argparse import ArgumentParser as Parser

from policy_lab.flags.common import GAME_HELP, add_detector, add_switch


def _add_shared(parser: Parser) -> None:
    parser.add_argument("--countdown", type=float, metavar="SECONDS", help="the time to click on the game (3)")
    add_switch(parser, "--never-pause", "let the model press keys even when the game seems to be gone")
    parser.add_argument("--game-name", metavar="NAME", help="which game to play, for a model that learnt several")
    parser.add_argument("--game", help=f"in place of the real screen: {GAME_HELP}")
    parser.add_argument("--player", help="of --game, as for evaluate (a person)")
    parser.add_argument("--seeds", help="the games to play, such as 1000-1009 (new ones each time)")
    parser.add_argument("--reaction-ms", type=float, metavar="N", help="how late the player's keys take effect (0)")
    parser.add_argument("--noise", type=float, metavar="SHARE", help="of the player's moves that are random (0)")
    add_switch(parser, "--json", "print JSON")


def record(parser: Parser) -> None:
    parser.add_argument("--out", required=True, metavar="DIR", help="the recording to add takes to")
    parser.add_argument("--region", metavar="LEFT,TOP,WIDTH,HEIGHT", help="the part of the screen (you drag it out)")
    parser.add_argument("--keys", metavar="KEY,KEY", help="the only keys that are kept, such as up,down,space")
    parser.add_argument("--rate", type=float, metavar="N", help="frames a second (30)")
    parser.add_argument("--minutes", type=float, metavar="N", help="of play (until Esc; 10 for a --player)")
    parser.add_argument("--from", dest="start", metavar="MODEL", help="let this model play, and take over at will")
    parser.add_argument("--takeover-key", metavar="KEY", help="takes over from the model and presses nothing (shift)")
    _add_shared(parser)


def play(parser: Parser) -> None:
    parser.add_argument("--model", help="a model that learnt from a recording, to press real keys for")
    parser.add_argument("--region", metavar="LEFT,TOP[,WIDTH,HEIGHT]", help="where the game is now (as recorded)")
    parser.add_argument("--minutes", type=float, metavar="N", help="of play (until Esc)")
    add_detector(parser)
    _add_shared(parser)
