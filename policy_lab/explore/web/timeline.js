// Draws a replay over time: bars for how often the player disagreed, and a cross for each death.

import { paint } from "shapes.js";

const BIN_PIXELS = 3;

export class Timeline {
  /** `end` is the time at the right edge, which all players share. */
  constructor(canvas, replay, end) {
    this.canvas = canvas;
    this.end = end || 1;
    canvas.width = Math.max(canvas.clientWidth, 1) * devicePixelRatio;
    canvas.height = Math.max(canvas.clientHeight, 1) * devicePixelRatio;
    this.style = getComputedStyle(canvas);
    this.picture = new OffscreenCanvas(canvas.width, canvas.height);
    this.paintBars(replay);
    this.paintDeaths(replay);
  }

  paintBars(replay) {
    const { width, height } = this.picture;
    const pen = this.picture.getContext("2d");
    const binWidth = BIN_PIXELS * devicePixelRatio;
    const bins = new Map();
    replay.times.forEach((time, decision) => {
      const left = Math.floor(((time / this.end) * (width - binWidth)) / binWidth) * binWidth;
      const [seen, differing] = bins.get(left) ?? [0, 0];
      bins.set(left, [seen + 1, differing + replay.disagrees(decision)]);
    });
    pen.fillStyle = this.style.getPropertyValue("--accent");
    pen.fillRect(0, height - 1, (replay.end / this.end) * width, 1);
    for (const [left, [seen, differing]] of bins)
      pen.fillRect(left, height, binWidth * 0.7, (-0.6 * height * differing) / seen);
  }

  paintDeaths(replay) {
    const { width, height } = this.picture;
    const arm = height / 7;
    const stroke = [
      [
        this.style.getPropertyValue("--danger"),
        [
          [-arm, -arm],
          [arm, arm],
        ],
        arm / 2,
      ],
    ];
    for (const time of replay.deathTimes) {
      const x = Math.min(Math.max((time / this.end) * width, 1.5 * arm), width - 1.5 * arm);
      for (const angle of [0, 90]) paint(this.picture.getContext("2d"), stroke, x, 1.5 * arm, angle);
    }
  }

  draw(time) {
    const { width, height } = this.picture;
    const pen = this.canvas.getContext("2d");
    pen.clearRect(0, 0, width, height);
    pen.drawImage(this.picture, 0, 0);
    pen.fillStyle = this.style.color;
    pen.fillRect((time / this.end) * (width - 2), 0, 1.5 * devicePixelRatio, height);
  }
}
