// Works out how the model's probabilities respond when one fact changes and all else stays.

import { Decision, factValue } from "decision.js";

const MOST_POINTS = 25;
const LEAST_POINTS = 5;
const ROWS_A_CURVE = 5000; // options scored; where decisions have very many, a curve has fewer points
const TRIMMED_SHARE = 0.01; // of a fact's values at each end, so that an outlier does not flatten the plot
const MOST_VALUES = 12; // a category with more shows its commonest
const MOST_AVERAGED = 60; // decisions
const MOST_AVERAGED_ROWS = 400; // of their options and objects, since each is scored at every point
const LEAST_AVERAGED = 5;

const ownerOf = (decision, fact, optionName) =>
  fact.source === "shared" ? decision.shared : decision.options.find((option) => option.name === optionName);

/** The values at which to try a fact: those that the page's decisions have, or evenly spaced ones across them. */
export function valuesToTry(replay, fact, optionName) {
  const all = replay.rows[fact.column].filter((raw) => !Number.isNaN(raw));
  const option = replay.optionNames.indexOf(optionName);
  const own = replay.rows[fact.column].filter((raw, row) => replay.options[row] === option && !Number.isNaN(raw));
  const seen = (fact.source === "option" && new Set(own).size > 2 ? own : all).sort();
  const counts = new Map();
  for (const raw of seen) counts.set(raw, (counts.get(raw) ?? 0) + 1);
  if (fact.type !== "number" || counts.size <= MOST_VALUES) {
    const commonest = [...counts.keys()].sort((a, b) => counts.get(b) - counts.get(a)).slice(0, MOST_VALUES);
    return commonest.sort((a, b) => a - b).map((raw) => factValue(replay.facts[fact.column], raw));
  }
  const trimmed = Math.floor(seen.length * TRIMMED_SHARE);
  const [low, high] =
    seen[trimmed] < seen.at(-1 - trimmed) ? [seen[trimmed], seen.at(-1 - trimmed)] : [seen[0], seen.at(-1)];
  const usualOptions = replay.options.length / replay.counts.length;
  const points = Math.min(Math.max(Math.floor(ROWS_A_CURVE / usualOptions), LEAST_POINTS), MOST_POINTS);
  return Array.from({ length: points }, (_, point) => low + ((high - low) * point) / (points - 1));
}

export const presentValue = (decision, fact, optionName) => ownerOf(decision, fact, optionName).values.get(fact.name);

/** The option's probability with the fact at each of these values; NaN where the model refuses one. */
export function response(decision, fact, optionName, values) {
  const option = decision.options.find((each) => each.name === optionName);
  const owner = ownerOf(decision, fact, optionName);
  const kept = owner.values.get(fact.name);
  const probabilities = values.map((value) => {
    owner.values.set(fact.name, value);
    try {
      return decision.ask().probabilities.get(option);
    } catch {
      return NaN;
    }
  });
  owner.values.set(fact.name, kept);
  return probabilities;
}

/** Decisions that offer the option, spread evenly through the page. */
function sampleOffering(replay, optionName) {
  const option = replay.optionNames.indexOf(optionName);
  const offers = (index) =>
    replay.options.subarray(replay.starts[index], replay.starts[index] + replay.counts[index]).includes(option);
  const offering = [...replay.starts.keys()].filter(offers);
  const rows = offering.reduce((sum, index) => sum + replay.counts[index] + (replay.objects?.counts[index] ?? 0), 0);
  const size = Math.min(offering.length, MOST_AVERAGED, Math.floor((MOST_AVERAGED_ROWS * offering.length) / rows));
  return Array.from({ length: size }, (_, place) => offering[Math.floor((place * offering.length) / size)]);
}

/** The mean response of a sample of decisions, or null if too few offer the option. The page stays live meanwhile. */
export async function meanResponse({ replay, policy }, fact, optionName, values) {
  const sample = sampleOffering(replay, optionName);
  if (sample.length < LEAST_AVERAGED) return null;
  const means = values.map(() => 0);
  for (const index of sample) {
    await new Promise((resume) => setTimeout(resume));
    const probabilities = response(new Decision(replay, index, policy), fact, optionName, values);
    probabilities.forEach((probability, point) => (means[point] += probability / sample.length));
  }
  return { probabilities: means, decisions: sample.length };
}
