// Numbers, values and times as the page prints them.

/** A number that was written with few digits keeps them all. Any other is rounded. */
export function formatNumber(number) {
  if (Math.abs(number) >= 1e15) return number.toExponential(2);
  if (Number.isInteger(number)) return String(number);
  const written = Number(number.toPrecision(6));
  if (written === number || Math.fround(written) === number) return String(written);
  return String(Math.abs(number) >= 1000 ? Math.round(number) : Number(number.toPrecision(4)));
}

const MOST_DIGITS = 7; // a column has no room for more

/** Numbers with enough digits that none but `best` itself reads as `best`. */
export function formatApart(numbers, best) {
  const isClear = (format) => numbers.every((number) => number === best || format(number) !== format(best));
  if (isClear(formatNumber)) return numbers.map(formatNumber);
  for (let digits = 5; digits <= MOST_DIGITS; digits++) {
    const format = (number) => String(Number(number.toPrecision(digits)));
    if (isClear(format)) return numbers.map(format);
  }
  return numbers.map(formatNumber);
}

/** A name that ends in % is that of a percentage. */
export const formatCounter = (name, value) =>
  name.endsWith(" %") ? `${name.slice(0, -2)} ${value}%` : `${name} ${value}`;

export function formatValue(value) {
  if (value === null) return "none";
  if (typeof value === "boolean") return value ? "yes" : "no";
  return typeof value === "number" ? formatNumber(value) : value;
}

export const formatCount = (count) => count.toLocaleString("en");

export const formatPercent = (share, decimals = 0) => `${(share * 100).toFixed(decimals)}%`;

/** Rounds before it splits off the minutes, so that the seconds never read 60. */
export function formatClock(seconds) {
  const tenths = Math.round(seconds * 10);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}
