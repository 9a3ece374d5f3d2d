// The figures under the replays, each with a sentence on what it shows.

import { agreementTable } from "agreement.js";
import { byId, element } from "dom.js";

const parseSvg = (markup) => new DOMParser().parseFromString(markup, "image/svg+xml").documentElement;

export function showResults({ figures, judge }) {
  for (const { title, caption, svg, agreement, player } of figures) {
    const figure = element("figure", {}, element("h3", {}, title), element("figcaption", {}, caption));
    if (svg) figure.append(parseSvg(svg));
    if (agreement) figure.append(agreementTable(agreement, judge, player));
    byId("results").append(figure);
  }
}
