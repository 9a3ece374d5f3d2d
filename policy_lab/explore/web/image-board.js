// Shows pictures that are stored as one lossy image each (see rich_pictures.py).

import { PictureBoard } from "picture-board.js";

export class ImageBoard extends PictureBoard {
  prepare() {
    this.wantedFrame = -1;
    this.drawnFrame = -1;
    this.image = new Image();
    this.loadingFrame = null;
    this.image.onload = () => {
      // A newer board may have taken over the canvas while the image was decoded.
      if (this.canvas.board === this) this.canvas.getContext("2d").drawImage(this.image, 0, 0);
      this.drawnFrame = this.loadingFrame;
      this.loadingFrame = null;
      this.paint(this.wantedFrame);
    };
  }

  /** One image is decoded at a time, so fast play skips pictures and never shows them out of order. */
  paint(frame) {
    this.wantedFrame = frame;
    if (this.loadingFrame !== null || frame === this.drawnFrame) return;
    this.loadingFrame = frame;
    this.image.src = `data:image/webp;base64,${this.pictures.images[frame]}`;
  }
}
