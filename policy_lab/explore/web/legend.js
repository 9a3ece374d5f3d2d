// Fits the page's explanations to what it holds. An element with `data-if` shows only where that is so.

import { byId, element } from "dom.js";

export function showLegend(about) {
  const holds = {
    game: !about.isTable,
    table: about.isTable,
    search: !about.isTable && Boolean(about.judge),
    model: about.players.some((player) => player.model),
    task: Boolean(about.task),
    rivals: about.players.length > 1,
  };
  for (const part of document.querySelectorAll("[data-if]")) part.hidden = !holds[part.dataset.if];
  byId("summary").textContent = about.summary;
  byId("task").textContent = about.task ?? "";
  byId("drawing").textContent = about.drawing;
  byId("search-note").textContent = about.judge?.explanation ?? "";
  byId("option-notes").append(
    ...about.optionNotes.map(([name, note]) => element("span", {}, ` The option “${name}” means: ${note}.`)),
  );
}
