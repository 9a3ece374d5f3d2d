// Small helpers for building the page. Names come from users, so they enter it only as text nodes.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function svgElement(tag, attributes = {}, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export const fromTemplate = (id) => byId(id).content.firstElementChild.cloneNode(true);

/** A name in pieces, so that a line may break after a dot or an underscore. */
export const breakable = (name) => name.split(/(?<=[_.])/).flatMap((part) => [part, element("wbr")]);

/** A disabled button drops the focus, so `fallback` takes it. */
export function enable(button, enabled, fallback) {
  if (!enabled && document.activeElement === button) fallback.focus({ preventScroll: true });
  button.disabled = !enabled;
}

/** Keeps an element as tall as it has been, so that what is under it does not jump about during play. */
export function holdHeight(target) {
  target.style.minHeight = `${target.getBoundingClientRect().height}px`;
}

/** Runs `rebuild`, which may move the focused element, and gives it back its focus and caret. */
export function keepingFocus(rebuild) {
  const focused = document.activeElement;
  const { selectionStart, selectionEnd } = focused;
  rebuild();
  if (!focused.isConnected || document.activeElement === focused) return;
  focused.focus({ preventScroll: true });
  if (typeof selectionStart === "number") focused.setSelectionRange(selectionStart, selectionEnd);
}
