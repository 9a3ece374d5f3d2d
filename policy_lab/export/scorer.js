// A structured-policy model in JavaScript, with no dependencies. Apache-2.0.
// decide(request) returns { choice, probabilities } and refuses a bad request, as the Python runtime does.

/** The spelling under which names are compared. */
const fold = (name) => String(name).normalize("NFKC").trim().toLowerCase().replaceAll("ß", "ss").replaceAll("ς", "σ");
const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

function fail(place, message) {
  throw new Error(`${place}: ${message}`);
}

// Reading a request

/** An object's entries by folded name, as [spelling, value]. */
function byName(given, place) {
  if (!isObject(given)) fail(place, "expected an object");
  return entriesByName(Object.entries(given), place);
}

function entriesByName(given, place) {
  const entries = new Map();
  for (const [name, value] of given) {
    if (typeof name !== "string") fail(place, "a name must be text");
    if (entries.has(fold(name))) fail(place, `"${name}" is repeated; keep one`);
    entries.set(fold(name), [name, value]);
  }
  return entries;
}

/** -1 if there is no such category. The code 1 is also known as 1.0. */
function categoryIndex(fact, name) {
  const whole = (key) => key.replace(/^(-?\d+)\.0+$/, "$1");
  const keys = fact.categories.map(fold);
  const exact = keys.indexOf(fold(name));
  return exact >= 0 ? exact : keys.map(whole).indexOf(whole(fold(name)));
}

function factValue(fact, value, place) {
  if (value === null || value === undefined) {
    if (fact.required && !fact.nullable) fail(place, `expected a ${fact.type}, got null`);
    return NaN;
  }
  if (fact.type === "category") {
    const isName = typeof value === "string" || typeof value === "boolean" || Number.isInteger(value);
    if (!isName) fail(place, "expected the name of a category");
    const index = categoryIndex(fact, value);
    if (index < 0) fail(place, `unknown "${value}"; expected one of: ${fact.categories.join(", ")}`);
    return index;
  }
  if (fact.type === "boolean" && typeof value !== "boolean") fail(place, "expected true or false");
  if (fact.type === "number" && !Number.isFinite(value)) fail(place, "expected a finite number");
  if (fact.minimum !== null && value < fact.minimum) fail(place, `expected ${fact.minimum} or more`);
  return Number(value);
}

/** A function that adds the facts of one source to a row, which is a Map from fact name to raw value. */
function factsReader(schema, source) {
  const keyOf = (fact) => (source === "shared" ? fold(fact.name).replace(/^state\./, "") : fold(fact.name));
  const own = [...schema.facts, ...(schema.object_facts ?? [])].filter((fact) => fact.source === source);
  const facts = new Map(own.map((fact) => [keyOf(fact), fact]));
  const ignored = schema.ignored.map(fold);
  const nestsFacts = (key) => [...facts.keys(), ...ignored].some((each) => each.startsWith(`${key}.`));

  function readLevel(entries, prefix, row, place) {
    for (const [name, value] of entries) {
      const key = fold(prefix + name);
      const fact = facts.get(key);
      if (fact && row.has(fact.name)) fail(place, `the fact "${fact.name}" is given twice; keep one`);
      else if (fact) row.set(fact.name, factValue(fact, value, `${place}.${key}`));
      else if (ignored.includes(key)) continue;
      else if (typeof value === "object" && nestsFacts(key)) readLevel(Object.entries(value ?? {}), `${key}.`, row, place);
      else fail(place, `unknown fact "${prefix + name}"; expected one of: ${[...facts.keys()].join(", ")}`);
    }
  }

  return (entries, row, place) => {
    readLevel(entries, "", row, place);
    const missing = own.find((fact) => fact.required && !row.has(fact.name));
    if (missing) fail(place, `the fact "${missing.name}" is missing; add it`);
    return row;
  };
}

/** The names that the request's questions allow, or null. */
function legalNames(questions) {
  let legal = null;
  if (!isObject(questions)) fail("questions", "expected an object");
  for (const [name, asked] of Object.entries(questions)) {
    const criteria = byName(asked, `questions.${name}`).get("criteria")?.[1] ?? null;
    if (criteria === null) continue;
    const place = `questions.${name}.criteria`;
    const found = Array.isArray(criteria) ? entriesByName(criteria.map((each) => [each]), place) : byName(criteria, place);
    if (legal && (legal.size !== found.size || [...found.keys()].some((key) => !legal.has(key))))
      fail("questions", "they name different options; send one question a request");
    legal = found;
  }
  return legal;
}

/** The state without its options, by folded name, and each legal option as [spelling, facts]. */
function splitRequest(request, maxOptions) {
  const top = byName(request, "request");
  const isBare = !top.has("state") || (top.has("options") && !isObject(top.get("state")[1]));
  const state = isBare ? top : byName(top.get("state")[1], "state");
  const legal = legalNames(top.get("questions")?.[1] ?? {});
  const given = byName(state.has("options") ? state.get("options")[1] : {}, "state.options");
  state.delete("options");
  if (isBare && legal) state.delete("questions");
  const keys = [...(legal ?? given).keys()];
  if (keys.length < 1 || Math.max(keys.length, given.size) > maxOptions)
    fail("state", `expected 1 to ${maxOptions} options`);
  if (given.has("") || keys.includes("")) fail("state.options", "an option's name must not be empty");
  const lacking = given.size ? keys.find((key) => !given.has(key)) : undefined;
  if (lacking) fail("state.options", `no facts for the legal option "${lacking}"; add them`);
  return { state, options: keys.map((key) => given.get(key) ?? [legal.get(key)[0], null]) };
}

/** A function from a request to its legal options in alphabetical order, their rows, and the rows of its objects. */
function requestReader({ schema, maxOptions, maxObjects }) {
  const [readShared, readOption, readObject] = ["shared", "option", "object"].map((each) => factsReader(schema, each));
  const nameFact = schema.facts.find((fact) => fact.source === "name");
  const knownName = (name) => nameFact?.categories[categoryIndex(nameFact, name)] ?? name;

  function objectRows(given) {
    if (!Array.isArray(given)) fail("state.objects", "expected a list");
    if (given.length > maxObjects) fail("state.objects", `${given.length} objects are past the limit of ${maxObjects}`);
    return Array.from(given, (each, index) => {
      const place = `state.objects[${index}]`;
      return readObject(byName(each, place).values(), new Map(), place);
    });
  }

  function optionRow([name, given], shared) {
    const row = new Map(shared);
    if (nameFact && (nameFact.required || nameFact.categories.includes(name)))
      row.set(nameFact.name, factValue(nameFact, name, "state.options"));
    const place = `state.options.${name}`;
    return readOption(byName(given ?? {}, place).values(), row, place);
  }

  return (request) => {
    const { state, options } = splitRequest(request, maxOptions);
    let objects = [];
    if (schema.object_facts) {
      objects = objectRows(state.get("objects")?.[1] ?? []);
      state.delete("objects");
    }
    const shared = readShared(state.values(), new Map(), "state");
    const known = entriesByName(options.map(([name, given]) => [knownName(name), given]), "state.options");
    const sorted = [...known.keys()].sort().map((key) => known.get(key));
    return { names: sorted.map(([name]) => name), rows: sorted.map((option) => optionRow(option, shared)), objects };
  };
}

// The network

/** A function from a row to the values of these inputs. */
function rowScaler(facts, inputs) {
  const categories = new Map(facts.map((fact) => [fact.name, fact.categories]));
  function scaled(input, raw) {
    if (Number.isNaN(raw)) return input.absent;
    let value = Math.min(Math.max(raw, input.low), input.high);
    if (input.transform === "asinh") value = Math.asinh(value);
    if (input.transform === "equals") value = Number(categories.get(input.fact)[raw] === input.category);
    return (value - input.center) / input.scale;
  }
  return (row) => inputs.map((input) => Math.fround(scaled(input, row.get(input.fact) ?? NaN)));
}

function decodeFloats(base64) {
  const view = new DataView(Uint8Array.from(atob(base64), (char) => char.charCodeAt(0)).buffer);
  return Float32Array.from({ length: view.byteLength / 4 }, (_, index) => view.getFloat32(4 * index, true));
}

/** A function from the scaled rows of the options and of the objects to the options' scores. */
function scoringNetwork({ schema, weights: encodedWeights }) {
  const weights = Object.fromEntries(Object.entries(encodedWeights).map(([name, text]) => [name, decodeFloats(text)]));
  const units = Array.from(weights["embed.bias"].keys());
  const sharedFacts = new Set(schema.facts.filter((fact) => fact.source === "shared").map((fact) => fact.name));

  function layer(name, values, floor = 0) {
    const matrix = weights[`${name}.weight`];
    return Array.from(weights[`${name}.bias`], (sum, out) => {
      for (let index = 0; index < values.length; index++) sum += matrix[out * values.length + index] * values[index];
      return Math.max(sum, floor);
    });
  }

  /** Each unit's mean, then each unit's maximum: zeros if there are no rows. */
  function pool(rows) {
    const means = units.map((unit) => rows.reduce((sum, row) => sum + row[unit], 0) / Math.max(rows.length, 1));
    return [...means, ...units.map((unit) => rows.reduce((most, row) => Math.max(most, row[unit]), 0))];
  }

  function compareRows(left, right) {
    const column = left.findIndex((value, index) => value !== right[index]);
    return column < 0 ? 0 : left[column] - right[column];
  }

  function summarise(objects, option) {
    const shared = option.filter((_, index) => sharedFacts.has(schema.inputs[index].fact));
    // Sorted, so that the order in which they came changes no bit of the mean.
    const sorted = [...objects].sort(compareRows);
    const encoded = sorted.map((own) => layer("object_encode", layer("object_embed", [...own, ...shared])));
    return [...pool(encoded), Math.log1p(objects.length)];
  }

  return (options, objects) => {
    const summary = schema.object_facts ? summarise(objects, options[0]) : [];
    const encoded = options.map((own) => layer("encode", layer("embed", [...own, ...summary])));
    const pooled = pool(encoded);
    return encoded.map((own) => layer("score", layer("compare", [...own, ...pooled]), -Infinity)[0]);
  };
}

export function makePolicy(model) {
  const { schema } = model;
  const read = requestReader(model);
  const scaleOption = rowScaler(schema.facts, schema.inputs);
  const scaleObject = rowScaler(schema.object_facts ?? [], schema.object_inputs ?? []);
  const score = scoringNetwork(model);

  function decide(request) {
    const { names, rows, objects } = read(request);
    const scores = score(rows.map(scaleOption), objects.map(scaleObject));
    const best = Math.max(...scores);
    const weights = scores.map((each) => Math.exp(each - best));
    const total = weights.reduce((sum, each) => sum + each);
    return {
      choice: names[scores.indexOf(best)],
      probabilities: Object.fromEntries(names.map((name, index) => [name, weights[index] / total])),
    };
  }

  return { decide, schema };
}
