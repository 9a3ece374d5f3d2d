// Bars for a model's likeliest options. They stand under a board of pictures, which has no place to mark an option.

import { element } from "dom.js";
import { formatPercent } from "format.js";

const ROWS = 3;

export function showLikelyOptions(list, decision) {
  const shown = new Set([...new Set([decision.chosen, ...decision.ranked()])].filter(Boolean).slice(0, ROWS));
  // In the options' own order, so that a bar keeps its place while it is likely.
  const rows = decision.options
    .filter((option) => shown.has(option))
    .map((option) => {
      const isChosen = option === decision.chosen;
      const name = element("span", {}, (isChosen ? "✓ " : "") + option.name);
      const share = element("span", {}, option.probability === undefined ? "–" : formatPercent(option.probability));
      const row = element("li", { className: isChosen ? "chosen" : "" }, name, share);
      row.style.setProperty("--share", formatPercent(option.probability ?? 0));
      return row;
    });
  list.replaceChildren(...rows);
}
