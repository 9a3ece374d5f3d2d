// The keyboard's shortcuts. Each works a control, so a disabled control has no shortcut either.

import { byId } from "dom.js";

function pick(menu, index) {
  if (menu.disabled || !menu.options[index]) return;
  menu.selectedIndex = index;
  menu.dispatchEvent(new Event("change"));
}

function changeSpeed(by) {
  pick(byId("speed"), byId("speed").selectedIndex + by);
}

function nextSeed() {
  const menu = byId("seed");
  pick(menu, (menu.selectedIndex + 1) % menu.length);
}

function nextPlayer() {
  const radios = [...document.getElementsByName("followed")];
  radios[(radios.findIndex((radio) => radio.checked) + 1) % radios.length].click();
}

const SHORTCUTS = new Map([
  [" ", () => byId("play").click()],
  ["arrowleft", () => byId("previous").click()],
  ["arrowright", () => byId("next").click()],
  ["n", () => byId("disagreement").click()],
  ["d", () => byId("death").click()],
  ["+", () => changeSpeed(1)],
  ["=", () => changeSpeed(1)],
  ["-", () => changeSpeed(-1)],
  ["s", nextSeed],
  ["p", nextPlayer],
]);

function shortcutFor(event) {
  const typing = event.target.closest("#find, #decisions input, #decisions select");
  if (typing || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return undefined;
  return SHORTCUTS.get(event.key?.toLowerCase());
}

export function listenToKeys() {
  document.addEventListener("keydown", (event) => {
    const shortcut = shortcutFor(event);
    if (!shortcut) return;
    event.preventDefault();
    if (!(event.repeat && event.key === " ")) shortcut();
  });
  // A focused button is pressed when Space is released. Enter still presses it.
  document.addEventListener("keyup", (event) => {
    if (event.key === " " && shortcutFor(event)) event.preventDefault();
  });
}
