"""TypeScript declarations for a model's JavaScript module, with its own facts and option names."""

import json
from collections.abc import Iterable, Sequence

from structured_policy import SHARED_PREFIX, Fact, Schema

HEADER = "// Types for a structured-policy model, written by its export.\n"

_COMMON = """
export interface Question {
  type?: string;
  instructions?: string;
  /** The legal options, if they are fewer than those in the state. */
  criteria?: readonly OptionName[] | { [name in OptionName]?: unknown };
}

export interface Request {
  state: State;
  questions?: Record<string, Question>;
  model?: string;
}

export interface Decision {
  choice: OptionName;
  /** One for each legal option. They add up to 1. */
  probabilities: { [name in OptionName]?: number };
}

export interface Fact {
  name: string;
  source: "shared" | "option" | "object" | "name";
  type: "number" | "boolean" | "category";
  required: boolean;
  nullable: boolean;
  minimum: number | null;
  categories: string[];
}

export interface Input {
  name: string;
  fact: string;
  low: number;
  high: number;
  center: number;
  scale: number;
  absent: number;
  transform: "linear" | "asinh" | "equals";
  category: string | null;
}

export interface Schema {
  facts: Fact[];
  inputs: Input[];
  ignored: string[];
  object_facts?: Fact[];
  object_inputs?: Input[];
}

/** Choose among the options. It throws an Error that names the place if the request is bad. */
export function decide(request: Request | State): Decision;

export const schema: Schema;
"""


def _union(names: Iterable[str]) -> str:
    """A whole number or a boolean may also be given as itself."""
    members = []
    for name in names:
        is_literal = name in ("true", "false") or (name.isascii() and name.isdigit() and name == str(int(name)))
        members += [json.dumps(name), name] if is_literal else [json.dumps(name)]
    return " | ".join(members) or "never"


def _members(facts: Sequence[Fact], source: str, ignored: Iterable[str], reserved: Iterable[str] = ()) -> list[str]:
    """A dotted fact may be given flat or nested, which no type can require, so it and its parent are optional."""
    members = {}
    for fact in facts:
        if fact.source == source:
            key = fact.name.removeprefix(SHARED_PREFIX if source == "shared" else "")
            kind = _union(fact.categories) if fact.type == "category" else fact.type
            kind += " | null" if fact.nullable or not fact.required else ""
            members[key] = f"{'' if fact.required and '.' not in key else '?'}: {kind}"
    for key in [*members, *ignored]:
        members.setdefault(key, "?: unknown")
        members.setdefault(key.partition(".")[0], "?: object | null")
    return [f"{json.dumps(key)}{kind};" for key, kind in members.items() if key not in reserved]


def _interface(name: str, members: Sequence[str]) -> str:
    return f"export interface {name} {{\n" + "".join(f"  {member}\n" for member in members) + "}\n"


def to_declarations(schema: Schema) -> str:
    name = next((fact for fact in schema.facts if fact.source == "name" and fact.required), None)
    names = " | ".join(map(json.dumps, name.categories)) if name else "string"
    parts = [HEADER, f"export type OptionName = {names};\n"]
    parts.append(_interface("OptionFacts", _members(schema.facts, "option", schema.ignored)))
    reserved = ("options", "objects") if schema.has_objects else ("options",)
    state = _members(schema.facts, "shared", schema.ignored, reserved)
    # Where options have no facts, a question's criteria may name them.
    has_facts = any(fact.source == "option" and fact.required for fact in schema.facts)
    state.append(f"options{'' if has_facts else '?'}: {{ [name in OptionName]?: OptionFacts }};")
    if schema.has_objects:
        parts.append(_interface("ObjectFacts", _members(schema.object_facts, "object", schema.ignored)))
        state.append("objects?: readonly ObjectFacts[] | null;")
    return "\n".join([*parts, _interface("State", state)]) + _COMMON
