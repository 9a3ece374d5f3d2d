// Draws probabilities against the values of one fact.

import { svgElement } from "dom.js";
import { formatNumber, formatPercent, formatValue } from "format.js";

const HEIGHT = 230;
const MARGIN = { left: 56, right: 16, top: 12, bottom: 44 };
const AXIS_TOPS = [0.04, 0.08, 0.2, 0.4, 1]; // among many options, every probability may be small
const TICK_SHARES = [0, 0.25, 0.5, 0.75, 1];
const PIXELS_A_TICK = 70;
const LETTER_PIXELS = 6.5;

function roundTicks(low, high, wanted) {
  const rough = (high - low) / wanted;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((each) => each >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) =>
    Number(((first + index) * step).toPrecision(12)),
  );
}

const shortened = (text, letters) => (text.length > letters ? `${text.slice(0, Math.max(letters - 1, 1))}…` : text);

/** Gives each value's x, and the ticks as [x, text]. Numbers have a scale; other values stand in a row. */
function horizontalAxis(values, left, right) {
  if (typeof values[0] === "number" && values.length > 1) {
    const x = (value) => left + ((value - values[0]) / (values.at(-1) - values[0])) * (right - left);
    const ticks = roundTicks(values[0], values.at(-1), Math.max((right - left) / PIXELS_A_TICK, 4));
    return { x, ticks: ticks.map((tick) => [x(tick), formatNumber(tick)]), joined: true };
  }
  const slot = (right - left) / values.length;
  const x = (value) => left + (values.indexOf(value) + 0.5) * slot;
  return {
    x,
    ticks: values.map((value) => [x(value), shortened(formatValue(value), Math.floor(slot / LETTER_PIXELS))]),
    joined: false,
  };
}

/** `values` are those of the axis, in order. Each series has a `className`, and `points` as [value, probability]. */
export function probabilityChart(width, values, series, { xTitle, yTitle }) {
  const right = width - MARGIN.right;
  const bottom = HEIGHT - MARGIN.bottom;
  const { x, ticks, joined } = horizontalAxis(values, MARGIN.left, right);
  const top =
    AXIS_TOPS.find((each) => !series.some(({ points }) => points.some(([, probability]) => probability > each))) ?? 1;
  const y = (probability) => bottom - (probability / top) * (bottom - MARGIN.top);
  const text = (words, attributes) => svgElement("text", { "text-anchor": "middle", ...attributes }, words);

  const chart = svgElement("svg", {
    viewBox: `0 0 ${width} ${HEIGHT}`,
    role: "img",
    "aria-label": `${yTitle} against ${xTitle}`,
  });
  for (const tick of TICK_SHARES.map((share) => share * top)) {
    chart.append(svgElement("path", { class: "grid", d: `M${MARGIN.left} ${y(tick)}H${right}` }));
    chart.append(text(formatPercent(tick), { x: MARGIN.left - 6, y: y(tick) + 4, "text-anchor": "end" }));
  }
  for (const [place, words] of ticks) chart.append(text(words, { x: place, y: bottom + 16 }));
  chart.append(text(shortened(xTitle, 40), { x: (MARGIN.left + right) / 2, y: HEIGHT - 6 }));
  chart.append(text(shortened(yTitle, 28), { transform: `translate(11 ${y(top / 2)}) rotate(-90)` }));

  for (const { className, points } of series) {
    const group = svgElement("g", { class: className });
    const known = points.filter(([, probability]) => !Number.isNaN(probability));
    if (joined)
      group.append(
        svgElement("polyline", {
          points: known.map(([value, probability]) => `${x(value)},${y(probability)}`).join(" "),
        }),
      );
    for (const [value, probability] of known) {
      const title = svgElement("title", {}, `${formatValue(value)}: ${formatPercent(probability, 1)}`);
      const dot = svgElement("circle", { cx: x(value), cy: y(probability), r: joined ? 2 : 4.5 }, title);
      Object.assign(dot.dataset, { value, probability });
      group.append(dot);
    }
    chart.append(group);
  }
  return chart;
}
