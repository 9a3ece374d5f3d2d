// Moves a table's columns: by dragging a heading, or with the arrow keys while it has the focus.

const DIRECTIONS = new Map([
  ["ArrowLeft", -1],
  ["ArrowRight", 1],
]);

/** `move(from, to)` gets places among the headings that are shown. */
export function allowReordering(table, move) {
  const headings = () => [...table.querySelectorAll(".movable")];

  table.addEventListener("keydown", (event) => {
    const from = headings().indexOf(event.target);
    if (from < 0 || !DIRECTIONS.has(event.key) || event.altKey || event.metaKey) return;
    event.preventDefault();
    const to = from + DIRECTIONS.get(event.key);
    if (headings()[to]) move(from, to);
  });

  // Pointer events, unlike HTML's drag and drop, also work by touch.
  table.addEventListener("pointerdown", (event) => {
    const held = event.target.closest(".movable");
    if (!held) return;
    table.setPointerCapture(event.pointerId);
    table.onlostpointercapture = (lost) => {
      if (lost.target === table) table.onpointermove = null;
    };
    table.onpointermove = ({ clientX }) => {
      const from = headings().indexOf(held);
      const to = headings().findIndex((heading) => clientX < heading.getBoundingClientRect().right);
      if (from >= 0 && to >= 0 && to !== from) move(from, to);
    };
  });
}
