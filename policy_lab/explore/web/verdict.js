// One sentence on what a player chose.

import { formatPercent } from "format.js";

/** `judge` is what the choice is compared with: the search, or a table's label. */
export function recordedVerdict({ played, favourite, favourites, options }, judge) {
  const chose = `Chose ${played.name}.`;
  if (!favourite) return chose;
  if (favourites.length === options.length && options.length > 1) return `${chose} ${judge.ties}`;
  return favourite === played ? `${chose} ${judge.agrees}` : `${chose} ${judge.prefers} ${favourite.name}.`;
}

export function verdict(decision, judge) {
  if (decision.unreadCells.size) return "No answer until the marked cell is fixed.";
  if (decision.refusal) return `The model cannot answer: ${decision.refusal}.`;
  if (!decision.edited) return recordedVerdict(decision, judge);
  const { chosen, played } = decision;
  const choice = `${chosen.name} (${formatPercent(chosen.probability, 1)})`;
  return chosen === played
    ? `The model still chooses ${choice}.`
    : `The model now chooses ${choice}, not ${played.name}.`;
}
