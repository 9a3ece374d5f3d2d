"""The flags of predict, score and review."""

import json
import sys
from argparse import ArgumentParser as Parser
from typing import Any

import structured_policy
from policy_lab.flags.columns import add_columns
from policy_lab.flags.common import add_model, add_output, add_switch
from structured_policy import PolicyError


def predict(parser: Parser) -> None:
    structured_policy.add_predict_arguments(parser, "--data")
    parser.add_argument("--out", metavar="FILE", help="write a table back, with a column of probabilities")
    add_switch(parser, "--force", "replace what is there")
    add_columns(parser, labels=False)


def run_predict(request: str, model: str, revision: str | None = None, **table_options: Any) -> None:
    from policy_lab.data.tables.layout import is_table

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


def score(parser: Parser) -> None:
    add_model(parser)
    parser.add_argument(
        "--data", required=True, metavar="PATH", help="labelled decisions, in any form that train takes"
    )
    parser.add_argument("--split", choices=("train", "validation", "test"), help="of a data set (test)")
    add_columns(parser)
    add_switch(parser, "--json", "print JSON")


def review(parser: Parser) -> None:
    parser.add_argument("recording", help="what 'evaluate --record' wrote, or any log of requests with choices")
    add_output(parser, "FILE")
