// Tables of a player's choices against its judge's: a confusion table, or for many options the commonest disagreements.

import { breakable, element } from "dom.js";
import { formatCount } from "format.js";

const MOST_LEVEL_LETTERS = 26; // in all the column headings together; longer ones are set upright

const heading = (words, properties = {}) => element("th", properties, words);
const row = (...cells) => element("tr", {}, ...cells);

function confusionTable({ names, pairs }, judgeTitle, playerTitle) {
  const counts = new Map(pairs.map(([judged, chosen, count]) => [`${judged} ${chosen}`, count]));
  const cell = (judged, chosen) => {
    const count = counts.get(`${judged} ${chosen}`) ?? 0;
    return element("td", { className: judged === chosen ? "hit" : count ? "" : "none" }, formatCount(count));
  };
  const columnHeadings = names.map((name) => heading(element("span", {}, name), { scope: "col" }));
  const head = element(
    "thead",
    { className: names.join("").length > MOST_LEVEL_LETTERS ? "upright" : "" },
    row(
      heading(`${judgeTitle} ↓`, { rowSpan: 2, className: "axis" }),
      heading(`${playerTitle} →`, { colSpan: names.length, className: "axis" }),
    ),
    row(...columnHeadings),
  );
  const rows = names.map((name, judged) =>
    row(element("th", { scope: "row" }, ...breakable(name)), ...names.map((_, chosen) => cell(judged, chosen))),
  );
  return element("table", { className: "counts" }, head, element("tbody", {}, ...rows));
}

function disagreementTable({ names, pairs }, judgeTitle, playerTitle) {
  const head = row(
    ...[judgeTitle, playerTitle, "decisions"].map((title) => heading(title, { scope: "col", className: "axis" })),
  );
  const rows = pairs.map(([judged, chosen, count]) =>
    row(...[names[judged], names[chosen], formatCount(count)].map((words) => element("td", {}, words))),
  );
  return element("table", { className: "counts list" }, element("thead", {}, head), element("tbody", {}, ...rows));
}

/** `agreement` is described in results.py. */
export function agreementTable(agreement, judge, playerName) {
  const make = agreement.complete ? confusionTable : disagreementTable;
  return element("div", { className: "scrolls", tabIndex: 0 }, make(agreement, judge.axis, `${playerName} chose`));
}
