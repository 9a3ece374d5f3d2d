// Shows the pictures that a game rendered itself, put together from their distinct tiles (see pictures.py).

import { element } from "dom.js";

export class PictureBoard {
  /** `root` holds a canvas and a layer for labels. */
  constructor(root, pictures) {
    this.pictures = pictures;
    this.size = pictures.size;
    this.canvas = root.querySelector("canvas");
    this.layer = root.querySelector(".labels");
    [this.canvas.width, this.canvas.height] = pictures.size;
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
    this.canvas.style.imageRendering = this.canvas.clientWidth > 2 * this.canvas.width ? "pixelated" : "auto";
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

  draw(time, { index, ended }) {
    const wanted = ended ? index + 1 : index;
    const frame = Math.min(wanted, this.pictures.count - 1);
    this.paint(frame);
    this.layer.replaceChildren();
    if (wanted > frame)
      this.layer.append(element("p", {}, `The page has room for only the first ${this.pictures.count} pictures.`));
  }

  counters() {
    return [];
  }
}
