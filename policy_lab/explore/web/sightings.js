// Draws what sight saw over a picture (see sightings.py): each object's box, number, kind and velocity.

import { svgElement } from "dom.js";

const KIND_COLOURS = ["#00e5ff", "#ff6ec7", "#76ff03", "#ff9100", "#b388ff", "#ffd600"];
const PLAYER_COLOUR = "#fff";
const DECISIONS_AHEAD = 3; // that a velocity's line reaches
const FONT_PIXELS = 11;
const LETTER_WIDTH = 0.62; // of the font's size
const LEAST_WORDS_PIXELS = 240; // on a narrower board, a box has its number alone

export class Sightings {
  constructor(layer, seen) {
    this.layer = layer;
    this.seen = seen;
  }

  /** `pixels` is the board's width on the page. */
  resize(pixels) {
    this.pixel = this.seen.size[0] / Math.max(pixels, 1);
    this.hasWords = pixels >= LEAST_WORDS_PIXELS;
  }

  /** The things in a picture. A request's objects are numbered as their columns are. */
  things(frame) {
    const { starts, rows, kinds } = this.seen;
    const things = [];
    let number = 0;
    for (let row = starts[frame]; row < starts[frame + 1]; row++) {
      const [left, top, right, bottom, vx, vy, kind, isPlayer] = rows.map((column) => column[row]);
      const thing = { left, top, right, bottom, vx, vy, name: "player", label: "player", colour: PLAYER_COLOUR };
      if (!isPlayer) thing.colour = KIND_COLOURS[kind % KIND_COLOURS.length];
      if (!isPlayer && !this.seen.numbered) thing.name = thing.label = kinds[kind];
      else if (!isPlayer) {
        thing.name = `object ${++number}`;
        thing.label = this.hasWords ? `${number} ${kinds[kind]}` : String(number);
      }
      things.push(thing);
    }
    return things;
  }

  /** Above its box, below it or in it, where that is on the picture and free. With no such place, it has none. */
  label({ left, top, right, bottom, label }, taken) {
    const size = FONT_PIXELS * this.pixel;
    const half = (label.length * LETTER_WIDTH * size) / 2;
    const [width, height] = this.seen.size;
    const x = Math.min(Math.max((left + right) / 2, half), width - half);
    const covers = (y, other) => Math.abs(y - other.y) < size && Math.abs(x - other.x) < half + other.half;
    const isFree = (y) => y >= size && y <= height && !taken.some((other) => covers(y, other));
    const y = [top - 0.35 * size, bottom + 1.1 * size, top + size].find(isFree);
    if (y === undefined) return "";
    taken.push({ x, y, half });
    return svgElement("text", { x, y, "font-size": size, "stroke-width": 3 * this.pixel }, label);
  }

  shapes(thing, taken) {
    const { left, top, right, bottom, vx, vy } = thing;
    const margin = this.pixel;
    const box = `M${left - margin} ${top - margin}H${right + margin}V${bottom + margin}H${left - margin}Z`;
    const line = `M${(left + right) / 2} ${(top + bottom) / 2}l${vx * DECISIONS_AHEAD} ${vy * DECISIONS_AHEAD}`;
    const paths = [{ class: "edge" }, {}].map((attributes) => svgElement("path", { d: box + line, ...attributes }));
    return svgElement("g", { color: thing.colour, "data-name": thing.name }, ...paths, this.label(thing, taken));
  }

  /** `decision` is the one that was made from this picture, if there is one. Objects removed from it are left out. */
  draw(frame, decision) {
    const removed = decision?.removedObjects;
    const things = this.things(frame).filter((thing) => !removed?.has(thing.name));
    const pointedAt = things.find((thing) => thing.name === decision?.pointedAt);
    const taken = [];
    const groups = [...new Set([pointedAt, ...things])].filter(Boolean).map((thing) => {
      const group = this.shapes(thing, taken);
      if (pointedAt) group.classList.add(thing === pointedAt ? "pointed" : "faint");
      return group;
    });
    this.layer.append(svgElement("svg", { viewBox: `0 0 ${this.seen.size.join(" ")}` }, ...groups.reverse()));
  }
}
