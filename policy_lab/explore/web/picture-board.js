// Shows the pictures that a game rendered itself, put together from their distinct tiles (see pictures.py).

import { element } from "dom.js";
import { Sightings } from "sightings.js";

/** The picture that a decision was made from or, at a death and at the end, the one that it led to. */
const pictureAt = ({ index, death, ended }) => (death || ended ? index + 1 : index);

export class PictureBoard {
  /** `root` holds a canvas and a layer for labels. */
  constructor(root, pictures, counters) {
    this.counted = counters;
    this.pictures = pictures;
    this.size = pictures.size;
    this.canvas = root.querySelector("canvas");
    this.layer = root.querySelector(".labels");
    [this.canvas.width, this.canvas.height] = pictures.size;
    this.sightings = pictures.seen && new Sightings(this.layer, pictures.seen);
    this.canvas.board = this;
    this.prepare();
  }

  prepare() {
    const { pictures } = this;
    [this.columns, this.rows] = pictures.size.map((length) => Math.ceil(length / pictures.tileSide));
    this.image = new ImageData(this.columns * pictures.tileSide, this.rows * pictures.tileSide);
    this.image.data.fill(255);
    this.drawnTiles = new Int32Array(this.columns * this.rows).fill(-1);
    this.layout = new DataView(pictures.layout.buffer);
  }

  /** A small picture keeps its sharp pixels when it is enlarged. */
  resize() {
    this.canvas.style.imageRendering = this.canvas.clientWidth > 1.5 * this.canvas.width ? "pixelated" : "auto";
    this.sightings?.resize(this.canvas.clientWidth);
  }

  copyTile(tile, place) {
    const { tileSide, tiles } = this.pictures;
    const left = (place % this.columns) * tileSide;
    const top = Math.floor(place / this.columns) * tileSide;
    let source = tile * tileSide * tileSide * 3;
    for (let y = top; y < top + tileSide; y++) {
      for (let x = left; x < left + tileSide; x++) {
        const target = (y * this.image.width + x) * 4;
        for (let channel = 0; channel < 3; channel++) this.image.data[target + channel] = tiles[source++];
      }
    }
  }

  paint(frame) {
    const places = this.drawnTiles.length;
    for (let place = 0; place < places; place++) {
      const tile = this.layout.getUint16(2 * (frame * places + place), true);
      if (tile !== this.drawnTiles[place]) this.copyTile(tile, place);
      this.drawnTiles[place] = tile;
    }
    this.canvas.getContext("2d").putImageData(this.image, 0, 0);
  }

  draw(time, moment, decision) {
    const wanted = pictureAt(moment);
    const frame = Math.min(wanted, this.pictures.count - 1);
    this.paint(frame);
    this.layer.replaceChildren();
    if (wanted === frame) this.sightings?.draw(frame, frame === moment.index ? decision : null);
    else this.layer.append(element("p", {}, `The page has room for only the first ${this.pictures.count} pictures.`));
  }

  counters(time, moment) {
    return this.counted.map(({ name, values, decimals }) => [name, values[pictureAt(moment)].toFixed(decimals)]);
  }
}
