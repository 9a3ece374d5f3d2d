// Numbers, values and times as the page prints them.

/** A number that was written with few digits keeps them all. Any other is rounded. */
export function formatNumber(number) {
  if (Math.abs(number) >= 1e15) return number.toExponential(2);
  if (Number.isInteger(number)) return String(number);
  const written = Number(number.toPrecision(6));
  if (written === number || Math.fround(written) === number) return String(written);
  return String(Math.abs(number) >= 1000 ? Math.round(number) : Number(number.toPrecision(4)));
}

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
