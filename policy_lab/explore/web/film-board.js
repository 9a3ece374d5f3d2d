// Draws a recorded film (see oracle/film.py). It knows no game's rules.

import { Marks } from "marks.js";
import { paint } from "shapes.js";

const LONGEST_GLIDE = 0.1; // of the board's width; a longer move between frames is a jump
const DEATH_RING = 0.07; // of the board's width
const DEATH_COLOUR = "#ff3b3b";

export class FilmBoard {
  /** `root` holds a canvas and a layer for labels. */
  constructor(root, film) {
    this.film = film;
    this.canvas = root.querySelector("canvas");
    this.marks = new Marks(root.querySelector(".labels"), film);
    this.size = film.size;
    this.lastFrame = film.sprites[0][0].length - 1;
  }

  resize() {
    const { canvas, film } = this;
    const pixels = Math.max(canvas.clientWidth, 1);
    const scale = (pixels * devicePixelRatio) / film.size[0];
    [canvas.width, canvas.height] = film.size.map((length) => Math.ceil(length * scale));
    this.backdrop = new OffscreenCanvas(canvas.width, canvas.height);
    this.stills = new OffscreenCanvas(canvas.width, canvas.height);
    this.stillFrom = Infinity;
    for (const each of [canvas, this.backdrop, this.stills]) each.getContext("2d").scale(scale, scale);
    this.paintBackdrop(film.size[0] / pixels);
    this.marks.resize(pixels);
  }

  /** `pixel` is the length of a CSS pixel in the film's units. */
  paintBackdrop(pixel) {
    const { film } = this;
    const pen = this.backdrop.getContext("2d");
    pen.fillStyle = film.background;
    pen.fillRect(0, 0, ...film.size.map((length) => length + pixel));
    paint(pen, film.backdrop);
    pen.scale(pixel, pixel);
    const fontPixels = Math.min(Math.max(film.size[0] / pixel / 22, 10), 14);
    Object.assign(pen, {
      font: `${fontPixels}px system-ui, sans-serif`,
      fillStyle: "#fff",
      textAlign: "center",
      textBaseline: "middle",
    });
    for (const [words, x, y] of film.captions) pen.fillText(words, x / pixel, y / pixel);
  }

  /** The backdrop with the items on it, painted again only when one comes or goes. */
  stillsAt(frame) {
    if (frame >= this.stillFrom && frame <= this.stillUntil) return this.stills;
    const pen = this.stills.getContext("2d");
    const [x, y, look, first, last] = this.film.items;
    pen.drawImage(this.backdrop, 0, 0, ...this.film.size);
    this.stillFrom = 0;
    this.stillUntil = Infinity;
    for (let item = 0; item < x.length; item++) {
      if (first[item] <= frame && frame <= last[item]) paint(pen, this.film.looks[look[item]], x[item], y[item]);
      for (const change of [first[item], last[item] + 1]) {
        if (change <= frame) this.stillFrom = Math.max(this.stillFrom, change);
        else this.stillUntil = Math.min(this.stillUntil, change - 1);
      }
    }
    return this.stills;
  }

  draw(time, { death, ended }, decision) {
    const { film } = this;
    const pen = this.canvas.getContext("2d");
    const frame = Math.min(Math.floor(death?.time ?? time), this.lastFrame);
    const next = Math.min(frame + 1, this.lastFrame);
    pen.drawImage(this.stillsAt(frame), 0, 0, ...film.size);
    for (const [x, y, angle, look] of film.sprites) {
      const across = x[next] - x[frame];
      const down = y[next] - y[frame];
      const glides = film.glides && !death && Math.hypot(across, down) < LONGEST_GLIDE * film.size[0];
      const part = glides ? time % 1 : 0;
      paint(pen, film.looks[look[frame]], x[frame] + across * part, y[frame] + down * part, angle[frame]);
    }
    this.marks.draw(pen, death || ended ? null : decision);
    if (death?.place) this.ring(pen, death.place);
  }

  ring(pen, place) {
    const radius = DEATH_RING * this.film.size[0];
    Object.assign(pen, { strokeStyle: DEATH_COLOUR, lineWidth: radius / 6 });
    pen.beginPath();
    pen.arc(...place, radius, 0, 2 * Math.PI);
    pen.stroke();
  }

  /** At a death they are read after it, so that the lost life is counted. */
  counters(time, { death }) {
    const frame = Math.min(death ? Math.ceil(death.time) : Math.floor(time), this.lastFrame);
    return this.film.counters.map(({ name, values, decimals }) => [name, values[frame].toFixed(decimals)]);
  }
}
