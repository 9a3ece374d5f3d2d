// One decision of a replay, as a copy that the reader may edit and reorder, with the model's answer to it.
// An option, an object and the shared facts are each an "owner": a name, and a Map from fact name to value.

import { fold } from "scorer.js";

export function factValue(fact, raw) {
  if (Number.isNaN(raw)) return null;
  if (fact.type === "category") return fact.categories[raw];
  return fact.type === "boolean" ? raw > 0 : raw;
}

/** The facts of a table that the player is given, each with its column, and as the model declares it. */
function givenFacts(facts, declared = facts) {
  const byName = new Map(declared.map((fact) => [fold(fact.name), fact]));
  return facts.flatMap((fact, column) => {
    const own = byName.get(fold(fact.name));
    return own ? [{ ...own, column }] : [];
  });
}

function valuesAt(table, facts, row) {
  return new Map(facts.map(({ name, column }) => [name, factValue(table.facts[column], table.rows[column][row])]));
}

function rowsOf(table, index) {
  return Array.from({ length: table.counts[index] }, (_, offset) => table.starts[index] + offset);
}

export class Decision {
  constructor(replay, index, policy) {
    this.replay = replay;
    this.index = index;
    this.policy = policy;
    this.edited = false;
    this.removedObjects = new Set(); // their names
    this.pointedAt = undefined; // the name of the object that the reader points at
    this.unreadCells = new Set(); // while a cell holds no usable value, the model gives no answer

    const facts = givenFacts(replay.facts, policy?.schema.facts);
    this.sharedFacts = facts.filter((fact) => fact.source === "shared");
    this.optionFacts = facts.filter((fact) => fact.source === "option");
    this.shared = { name: "", values: valuesAt(replay, this.sharedFacts, replay.starts[index]) };
    this.options = rowsOf(replay, index).map((row) => ({
      row,
      name: replay.optionNames[replay.options[row]],
      label: replay.labels?.[row],
      values: valuesAt(replay, this.optionFacts, row),
    }));
    this.readObjects();

    this.played = this.options[replay.choices[index]];
    const bestLabel = Math.max(...this.options.map((option) => option.label));
    this.favourites = this.options.filter((option) => option.label === bestLabel);
    this.favourite = this.favourites.includes(this.played) ? this.played : this.favourites[0];
    this.answer();
  }

  readObjects() {
    const { objects } = this.replay;
    const declared = this.policy ? (this.policy.schema.object_facts ?? []) : undefined;
    this.objectFacts = objects ? givenFacts(objects.facts, declared) : [];
    this.objects = (this.objectFacts.length ? rowsOf(objects, this.index) : []).map((row, offset) => ({
      name: `object ${offset + 1}`,
      values: valuesAt(objects, this.objectFacts, row),
    }));
  }

  request() {
    const factsOf = (owner) => Object.fromEntries(owner.values);
    const state = Object.fromEntries(
      [...this.shared.values].map(([name, value]) => [name.replace(/^state\./, ""), value]),
    );
    state.options = Object.fromEntries(this.options.map((option) => [option.name, factsOf(option)]));
    if (this.objectFacts.length) state.objects = this.objects.map(factsOf);
    return { state };
  }

  /** The model's choice, and each option's probability, for the facts as they now stand. */
  ask() {
    const answer = this.policy.decide(this.request());
    const byName = new Map(
      Object.entries(answer.probabilities).map(([name, probability]) => [fold(name), probability]),
    );
    return {
      choice: this.options.find((option) => fold(option.name) === fold(answer.choice)),
      probabilities: new Map(this.options.map((option) => [option, byName.get(fold(option.name))])),
    };
  }

  answer() {
    let answer;
    this.refusal = null;
    try {
      if (this.policy && !this.unreadCells.size) answer = this.ask();
    } catch (error) {
      this.refusal = error.message;
    }
    this.chosen = this.edited ? answer?.choice : this.played;
    for (const option of this.options) option.probability = answer?.probabilities.get(option);
  }

  /** Call this after changing a value or an order. */
  update() {
    this.edited = true;
    this.answer();
  }

  /** The options, the likeliest first, or for a player that is no model the best valued. */
  ranked() {
    const worth = (option) => option.probability ?? option.label ?? 0;
    return this.options.toSorted((a, b) => worth(b) - worth(a));
  }
}
