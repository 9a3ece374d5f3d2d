"""The flags of predict, score and review."""

import json
import os
import sys
from argparse import ArgumentParser as Parser
from typing import Any

import structured_policy
from policy_lab.flags.columns import add_columns
from policy_lab.flags.common import add_detector, add_model, add_output, add_switch
from policy_lab.flags.detecting import add_confidence
from policy_lab.flags.recordings import add_recording_flags
from structured_policy import PolicyError


def _add_change(parser: Parser) -> None:
    text = "such as 'cost*1.1' or 'cost[car]+2'; prints each option's share before and after"
    parser.add_argument("--change", action="extend", nargs="+", metavar="CHANGE", help=text)


def predict(parser: Parser) -> None:
    structured_policy.add_predict_arguments(parser, "--data")
    parser.add_argument("--out", metavar="FILE", help="write a table back, with a column of probabilities")
    add_switch(parser, "--force", "replace what is there")
    _add_change(parser)
    add_columns(parser, labels=False)


def run_predict(request: str, model: str, revision: str | None = None, **table_options: Any) -> None:
    from policy_lab.data.tables.files.kinds import is_table_file

    if not is_table_file(request):
        if table_options and (request == "-" or os.path.exists(request)):
            raise PolicyError(f"--{next(iter(table_options))} goes with a file that holds a table, not with requests")
        structured_policy.print_predictions(request, model, revision)
        return
    from policy_lab.data.tables.changes import describe_shares
    from policy_lab.predict import predict_shares, predict_table

    if "change" in table_options:
        print(describe_shares(predict_shares(request, model=model, revision=revision, **table_options)))
        return
    answers = predict_table(request, model=model, revision=revision, **table_options)
    if "out" not in table_options:
        sys.stdout.writelines(json.dumps(answer) + "\n" for answer in answers)


def score(parser: Parser) -> None:
    add_model(parser)
    text = "labelled decisions or recordings, in any form that train takes, or a detector's data.yaml"
    parser.add_argument("--data", action="append", required=True, metavar="PATH", help=text)
    text = "of a data set (test), or of labelled frames (validation)"
    parser.add_argument("--split", choices=("train", "validation", "test"), help=text)
    add_confidence(parser)
    _add_change(parser)
    add_columns(parser)
    add_recording_flags(parser, training=False)
    add_detector(parser)
    add_switch(parser, "--json", "print JSON")


def review(parser: Parser) -> None:
    parser.add_argument("recording", help="what 'evaluate --record' wrote, or any log of requests with choices")
    parser.add_argument("--game", help="the game that draws the pictures, if it is not a built-in one")
    add_output(parser, "FILE")
