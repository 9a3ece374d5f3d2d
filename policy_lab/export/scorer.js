// A structured-policy model in JavaScript, with no dependencies. Apache-2.0.
// decide(request) returns { choice, probabilities }, as the Python runtime does.

const fold = (name) => String(name).normalize("NFKC").trim().toLowerCase();
const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

function fail(place, message) {
  throw new Error(`${place}: ${message}`);
}

/** An object's entries by folded name, as [spelling, value]. */
function byName(given, place) {
  if (!isObject(given)) fail(place, "expected an object");
  const entries = new Map();
  for (const [name, value] of Object.entries(given)) {
    if (entries.has(fold(name))) fail(place, `"${name}" is repeated; keep one`);
    entries.set(fold(name), [name, value]);
  }
  return entries;
}

function factValue(fact, value, place) {
  if (value === null || value === undefined) {
    if (fact.required && !fact.nullable) fail(place, `expected a ${fact.type}, got null`);
    return NaN;
  }
  if (fact.type === "category") {
    const index = fact.categories.findIndex((name) => fold(name) === fold(value));
    return index >= 0 ? index : fail(place, `unknown "${value}"; expected one of: ${fact.categories.join(", ")}`);
  }
  if (typeof value !== fact.type || !Number.isFinite(+value)) fail(place, `expected a finite ${fact.type}`);
  if (fact.minimum !== null && value < fact.minimum) fail(place, `expected ${fact.minimum} or more`);
  return +value;
}

/** Adds the facts of one source to `row`, a Map from fact name to raw value. */
function readFacts(schema, source, given, row, place) {
  const keyOf = (fact) => (source === "shared" ? fold(fact.name).replace(/^state\./, "") : fold(fact.name));
  const facts = new Map(schema.facts.filter((fact) => fact.source === source).map((fact) => [keyOf(fact), fact]));
  const ignored = schema.ignored.map(fold);
  const read = (entries, prefix) => {
    for (const [name, value] of entries) {
      const key = fold(prefix + name);
      const fact = facts.get(key);
      if (fact && row.has(fact.name)) fail(place, `the fact "${fact.name}" is given twice`);
      else if (fact) row.set(fact.name, factValue(fact, value, `${place}.${key}`));
      else if (ignored.includes(key)) continue;
      else if (typeof value === "object" && [...facts.keys(), ...ignored].some((each) => each.startsWith(`${key}.`)))
        read(Object.entries(value ?? {}), `${key}.`);
      else fail(place, `unknown fact "${prefix + name}"; expected one of: ${[...facts.keys()].join(", ")}`);
    }
  };
  read(given, "");
  for (const fact of facts.values())
    if (fact.required && !row.has(fact.name)) fail(place, `the fact "${fact.name}" is missing`);
}

/** The names that the request's questions allow, or null. */
function legalNames(questions) {
  let legal = null;
  for (const [name, asked] of Object.entries(questions ?? {})) {
    const criteria = byName(asked, `questions.${name}`).get("criteria")?.[1];
    if (!criteria) continue;
    const found = byName(Array.isArray(criteria) ? Object.fromEntries(criteria.map((c) => [c, null])) : criteria, "criteria");
    if (legal && (legal.size !== found.size || [...found.keys()].some((key) => !legal.has(key))))
      fail("questions", "they name different options; send one question a request");
    legal = found;
  }
  return legal;
}

/** The legal options in alphabetical order, as [name, row]. */
function readRequest({ schema, maxOptions }, request) {
  const top = byName(request, "request");
  const bare = !top.has("state") || (top.has("options") && !isObject(top.get("state")[1]));
  const state = bare ? top : byName(top.get("state")[1], "state");
  const legal = legalNames(top.get("questions")?.[1]);
  const options = byName(state.get("options")?.[1] ?? {}, "state.options");
  state.delete("options");
  if (bare && legal) state.delete("questions");
  const keys = [...(legal ?? options).keys()].sort();
  if (keys.length < 1 || keys.length > maxOptions) fail("state", `expected 1 to ${maxOptions} options`);
  const shared = new Map();
  readFacts(schema, "shared", state.values(), shared, "state");
  const nameFact = schema.facts.find((fact) => fact.source === "name");
  return keys.map((key) => {
    if (options.size && !options.has(key)) fail("state.options", `no facts for the legal option "${key}"`);
    let [name, given] = options.get(key) ?? [legal.get(key)[0], null];
    const row = new Map(shared);
    if (nameFact && (nameFact.required || nameFact.categories.some((each) => fold(each) === key))) {
      row.set(nameFact.name, factValue(nameFact, name, "state.options"));
      name = nameFact.categories[row.get(nameFact.name)];
    }
    const place = `state.options.${name}`;
    readFacts(schema, "option", byName(given ?? {}, place).values(), row, place);
    return [name, row];
  });
}

function scaleInput(schema, input, row) {
  const raw = row.get(input.fact) ?? NaN;
  if (Number.isNaN(raw)) return input.absent;
  let value = Math.min(Math.max(raw, input.low), input.high);
  if (input.transform === "asinh") value = Math.asinh(value);
  if (input.transform === "equals")
    value = +(schema.facts.find((fact) => fact.name === input.fact).categories[raw] === input.category);
  return (value - input.center) / input.scale;
}

function decodeFloats(base64) {
  const view = new DataView(Uint8Array.from(atob(base64), (char) => char.charCodeAt(0)).buffer);
  return Float32Array.from({ length: view.byteLength / 4 }, (_, index) => view.getFloat32(4 * index, true));
}

export function makePolicy(model) {
  const { schema } = model;
  const weights = Object.fromEntries(Object.entries(model.weights).map(([name, text]) => [name, decodeFloats(text)]));

  function layer(name, values, floor = 0) {
    const matrix = weights[`${name}.weight`];
    return Array.from(weights[`${name}.bias`], (sum, out) => {
      for (let index = 0; index < values.length; index++) sum += matrix[out * values.length + index] * values[index];
      return Math.max(sum, floor);
    });
  }

  function decide(request) {
    const options = readRequest(model, request);
    const inputs = options.map(([, row]) => schema.inputs.map((input) => Math.fround(scaleInput(schema, input, row))));
    const encoded = inputs.map((values) => layer("encode", layer("embed", values)));
    const mean = encoded[0].map((_, unit) => encoded.reduce((sum, each) => sum + each[unit], 0) / encoded.length);
    const peak = encoded[0].map((_, unit) => encoded.reduce((most, each) => Math.max(most, each[unit]), 0));
    const scores = encoded.map((own) => layer("score", layer("compare", [...own, ...mean, ...peak]), -Infinity)[0]);
    const best = Math.max(...scores);
    const odds = scores.map((score) => Math.exp(score - best));
    const total = odds.reduce((sum, each) => sum + each);
    return {
      choice: options[scores.indexOf(best)][0],
      probabilities: Object.fromEntries(options.map(([name], index) => [name, odds[index] / total])),
    };
  }

  return { decide, schema };
}
