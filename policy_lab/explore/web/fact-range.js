// What a model accepts for a fact, and what it makes of a value, in plain words.

import { formatNumber } from "format.js";

export const mayBeAbsent = (fact) => fact.nullable || !fact.required;

export const mayBeNegative = (fact) => (fact.minimum ?? -Infinity) < 0;

/** Why the model would refuse this number, or null. */
export function refusalOf(fact, value) {
  if (value === null) return mayBeAbsent(fact) ? null : "This fact cannot be left empty. Type a number.";
  return value < (fact.minimum ?? -Infinity) ? `This fact cannot be below ${formatNumber(fact.minimum)}.` : null;
}

/** What the reader should know of an accepted value, or null. `inputs` are the model's, each of which clips a fact. */
export function remarkOn(fact, value, inputs) {
  const own = inputs.filter((input) => input.fact === fact.name);
  if (!own.length) return "The model does not use this fact, so its answer stays.";
  if (typeof value !== "number") return null;
  const ranges = own.filter((input) => input.low < input.high); // the others say only whether there is a value
  if (!ranges.length) return "The model reads only whether this fact has a value.";
  const low = Math.min(...ranges.map((input) => input.low));
  const high = Math.max(...ranges.map((input) => input.high));
  if (value > high) return `The model reads no value above ${formatNumber(high)}, so it uses ${formatNumber(high)}.`;
  if (value < low) return `The model reads no value below ${formatNumber(low)}, so it uses ${formatNumber(low)}.`;
  return null;
}
