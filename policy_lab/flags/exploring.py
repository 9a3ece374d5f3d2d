"""The flags of explore."""

from argparse import ArgumentParser as Parser

from policy_lab.flags.common import add_game, add_output


def explore(parser: Parser) -> None:
    add_game(parser, required=False)
    parser.add_argument("--data", metavar="PATH", help="labelled decisions to show, in place of a game")
    players = "as for evaluate; give several to compare them"
    parser.add_argument(
        "--player", dest="players", action="extend", nargs="+", required=True, metavar="P", help=players
    )
    parser.add_argument("--seeds", help="the games to replay (100-102); a GIF shows the first")
    parser.add_argument(
        "--score-seeds", metavar="SEEDS", help="the games behind the plot of scores (100-299; Atari's 100-129)"
    )
    parser.add_argument("--clip", metavar="FROM-TO", help="the seconds of play that a GIF shows (0-12)")
    add_output(parser, "FILE.html|FILE.gif")
