// Reads a number as people type it, in either convention for the decimal mark and the thousands.

const PLAIN = /^(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
// Groups of three, or as in India groups of two before the last.
const GROUPED = /^[1-9]\d{0,2}(?<separator>[ ',.])(\d{3}\k<separator>)*\d{3}$|^[1-9]\d?(,\d\d)+,\d{3}$/;

/** The size that `digits` has if `mark` is its decimal mark, or NaN. */
function sizeWith(mark, digits) {
  const [whole, ...fraction] = digits.split(mark);
  const ungrouped = GROUPED.test(whole) ? whole.replace(/\D/g, "") : whole;
  if (/[.,]/.test(ungrouped)) return NaN;
  const plain = [ungrouped, ...fraction].join(".");
  return PLAIN.test(plain) ? Number(plain) : NaN;
}

/**
 * Every finite number that the text can mean: none, one, or two as for "1,000".
 * The page prints a decimal point, so "1.000" is in doubt only where the reader's own decimal mark is a comma.
 */
export function readings(text, ownDecimalMark) {
  const normal = text.normalize("NFKC").replace(/[−–]/g, "-").replace(/’/g, "'").trim();
  const sign = normal.startsWith("-") ? -1 : 1;
  const digits = normal.replace(/^[+-]\s*/, "");
  const marks = ownDecimalMark === "." && PLAIN.test(digits) ? ["."] : [".", ","];
  const sizes = marks.map((mark) => sizeWith(mark, digits)).filter(Number.isFinite);
  return [...new Set(sizes)].map((size) => sign * size);
}
