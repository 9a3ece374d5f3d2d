// Points out a decision's options on the board, with labels that never cover each other.

import { element } from "dom.js";
import { formatPercent } from "format.js";
import { paint } from "shapes.js";

const LEAST_LABELLED = 0.05; // a less likely option has no label, unless it is chosen or the favourite
const LEAST_RIVAL = 0.15; // likewise for its marker, where not every option has one
const MOST_LABELS = 4;
const UNCHOSEN_OPACITY = 0.55;
const KEPT_CLEAR_PIXELS = 12;
const STEP_PIXELS = 4;
const LEAST_LEADER_PIXELS = 12; // a label that had to move further is tied to its place by a line

// The moves that a label tries, the shortest first.
const STEPS = Array.from({ length: 41 }, (_, index) => (index - 20) * STEP_PIXELS);
const MOVES = STEPS.flatMap((x) => STEPS.map((y) => [x, y])).sort((a, b) => Math.hypot(...a) - Math.hypot(...b));

const overlap = (a, b) =>
  Math.abs(a.x - b.x) < (a.width + b.width) / 2 && Math.abs(a.y - b.y) < (a.height + b.height) / 2;
const within = (value, size, room) => Math.min(Math.max(value, size / 2), room - size / 2);

/** The free place on the board that is nearest to `wanted`. A place is a centre and a size, in pixels. */
function freePlace(wanted, taken, [boardWidth, boardHeight]) {
  for (const [across, down] of MOVES) {
    const x = within(wanted.x + across, wanted.width, boardWidth);
    const y = within(wanted.y + down, wanted.height, boardHeight);
    const place = { ...wanted, x, y };
    if (!taken.some((other) => overlap(place, other))) return place;
  }
  return wanted;
}

function labelText(option, { chosen, favourite }) {
  const signs = (option === chosen ? "✓" : "") + (option === favourite ? "★" : "");
  return signs + (option.probability === undefined ? "" : formatPercent(option.probability));
}

export class Marks {
  constructor(layer, film) {
    this.layer = layer;
    this.film = film;
  }

  resize(pixels) {
    this.scale = pixels / this.film.size[0];
  }

  marker(option) {
    const [x, y, angle, look, labelX, labelY] = this.film.markers.map((column) => column[option.row]);
    return { x, y, angle, look, labelX, labelY };
  }

  /** Draws nothing for a null decision. */
  draw(pen, decision) {
    this.layer.replaceChildren();
    if (!decision) return;
    const least = this.film.marksEveryOption ? LEAST_LABELLED : LEAST_RIVAL;
    const likely = decision.ranked().filter((option) => option.probability >= least);
    const labelled = [...new Set([decision.chosen, decision.favourite, ...likely])]
      .filter(Boolean)
      .slice(0, MOST_LABELS);
    for (const option of this.film.marksEveryOption ? decision.options : labelled) {
      const { x, y, angle, look } = this.marker(option);
      pen.globalAlpha = option === decision.chosen ? 1 : UNCHOSEN_OPACITY;
      paint(pen, this.film.looks[look], x, y, angle);
    }
    pen.globalAlpha = 1;
    this.label(pen, labelled, decision);
  }

  label(pen, options, decision) {
    const { scale } = this;
    const labels = options.map((option) =>
      element("span", { className: option === decision.chosen ? "chosen" : "" }, labelText(option, decision)),
    );
    this.layer.append(...labels);
    const sizes = labels.map((label) => ({ width: label.offsetWidth + 2, height: label.offsetHeight + 2 }));
    const boardSize = this.film.size.map((length) => length * scale);
    // A label that stands apart from its marker must not cover it: that is where the player is.
    const taken = options
      .map((option) => this.marker(option))
      .filter(({ x, y, labelX, labelY }) => x !== labelX || y !== labelY)
      .map(({ x, y }) => ({ x: x * scale, y: y * scale, width: KEPT_CLEAR_PIXELS, height: KEPT_CLEAR_PIXELS }));
    options.forEach((option, index) => {
      const { labelX, labelY } = this.marker(option);
      const place = freePlace({ x: labelX * scale, y: labelY * scale, ...sizes[index] }, taken, boardSize);
      taken.push(place);
      Object.assign(labels[index].style, { left: `${place.x}px`, top: `${place.y}px` });
      if (Math.hypot(place.x - labelX * scale, place.y - labelY * scale) < LEAST_LEADER_PIXELS) return;
      paint(pen, [
        [
          "#fff",
          [
            [labelX, labelY],
            [place.x / scale, place.y / scale],
          ],
          1 / scale,
        ],
      ]);
    });
  }
}
