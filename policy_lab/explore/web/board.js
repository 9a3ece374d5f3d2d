// Draws a recorded film (see oracle/film.py) and a replay's timeline. It knows no game's rules.

const LONGEST_GLIDE = 0.1; // of the board's width; a longer move between frames is a jump
const MOST_MARKS = 5;

function paint(pen, shapes, x = 0, y = 0, angle = 0) {
  pen.save();
  pen.translate(x, y);
  pen.rotate((angle * Math.PI) / 180);
  pen.lineCap = pen.lineJoin = "round";
  for (const [colour, points, width] of shapes) {
    pen.fillStyle = pen.strokeStyle = colour;
    pen.beginPath();
    if (points.length === 1) pen.arc(...points[0], width / 2, 0, 2 * Math.PI);
    else for (const point of points) pen.lineTo(...point);
    pen.lineWidth = width;
    if (width && points.length > 1) pen.stroke();
    else pen.fill();
  }
  pen.restore();
}

class Board {
  constructor(canvas, film) {
    this.film = film;
    const scale = Math.max(canvas.clientWidth, 280) * devicePixelRatio / film.size[0];
    [canvas.width, canvas.height] = film.size.map((length) => Math.round(length * scale));
    [this.backdrop, this.stills] = [0, 1].map(() => new OffscreenCanvas(canvas.width, canvas.height));
    const pen = this.backdrop.getContext("2d");
    this.pen = canvas.getContext("2d");
    for (const each of [pen, this.pen, this.stills.getContext("2d")]) each.scale(scale, scale);
    pen.fillStyle = film.background;
    pen.fillRect(0, 0, ...film.size);
    paint(pen, film.backdrop);
  }

  /** The backdrop with the items on it, painted again only when one comes or goes. */
  stillsAt(frame) {
    if (frame >= this.stillFrom && frame <= this.stillUntil) return this.stills;
    const [pen, [x, y, look, from, until]] = [this.stills.getContext("2d"), this.film.items];
    pen.drawImage(this.backdrop, 0, 0, ...this.film.size);
    [this.stillFrom, this.stillUntil] = [0, Infinity];
    for (let item = 0; item < x.length; item++) {
      if (from[item] <= frame && frame <= until[item]) paint(pen, this.film.looks[look[item]], x[item], y[item]);
      for (const change of [from[item], until[item] + 1])
        if (change <= frame) this.stillFrom = Math.max(this.stillFrom, change);
        else this.stillUntil = Math.min(this.stillUntil, change - 1);
    }
    return this.stills;
  }

  /** `marks` are { row, share, chosen }: the options to point out. */
  draw(time, marks) {
    const { pen, film } = this;
    const last = film.sprites[0][0].length - 1;
    const frame = Math.min(Math.floor(time), last);
    const next = Math.min(frame + 1, last);
    pen.drawImage(this.stillsAt(frame), 0, 0, ...film.size);
    for (const [x, y, angle, look] of film.sprites) {
      const [across, down] = [x[next] - x[frame], y[next] - y[frame]];
      const part = film.glides && Math.hypot(across, down) < LONGEST_GLIDE * film.size[0] ? time % 1 : 0;
      paint(pen, film.looks[look[frame]], x[frame] + across * part, y[frame] + down * part, angle[frame]);
    }
    // Among many options, only the chosen one and its likely rivals are pointed out, one to a place.
    const likely = marks.filter((mark) => marks.length <= MOST_MARKS || mark.chosen || mark.share > 0.15);
    const placed = new Map();
    for (const mark of likely.sort((a, b) => a.chosen - b.chosen || a.share - b.share))
      placed.set(film.markers.map((column) => column[mark.row]).join(), mark);
    placed.forEach((mark) => this.drawMark(mark));
    return Object.entries(film.counters).map(([name, values]) => `${name} ${values[frame]}`).join(" · ");
  }

  drawMark({ row, share, chosen }) {
    const { pen } = this;
    const [x, y, angle] = this.film.markers.map((column) => column[row]);
    const unit = this.film.size[0] / 28;
    const arrow = [[1.75, 0], [0.95, 0.5], [0.95, -0.5], [1.75, 0]].map((point) => point.map((length) => length * unit));
    paint(pen, [["#fff", arrow, chosen ? 0 : 0.1 * unit]], x, y, angle);
    if (share === undefined) return;
    const along = [Math.cos, Math.sin].map((part) => part((angle * Math.PI) / 180) * unit);
    const inside = (value, axis) => Math.min(Math.max(value, 1.2 * unit), this.film.size[axis] - 1.2 * unit);
    pen.save();
    pen.translate(inside(x + 3 * along[0], 0), inside(y + 2.4 * along[1], 1));
    pen.scale(unit / 16, unit / 16); // browsers draw very small fonts badly
    Object.assign(pen, { font: `${chosen ? 700 : 400} 14px system-ui, sans-serif`, textAlign: "center", textBaseline: "middle" });
    Object.assign(pen, { fillStyle: "#fff", strokeStyle: "#000", lineWidth: 4, lineJoin: "round" });
    for (const stroke of ["strokeText", "fillText"]) pen[stroke](`${Math.round(share * 100)}%`, 0, 0);
    pen.restore();
  }
}

class Timeline {
  constructor(canvas, replay, end) {
    this.end = end;
    [canvas.width, canvas.height] = [canvas.clientWidth, canvas.clientHeight].map((length) => Math.max(length, 1) * devicePixelRatio);
    this.pen = canvas.getContext("2d");
    this.ink = getComputedStyle(document.body).color;
    this.picture = new OffscreenCanvas(canvas.width, canvas.height);
    const [pen, { width, height }, bin] = [this.picture.getContext("2d"), canvas, 3 * devicePixelRatio];
    const place = (decision) => (replay.times[decision] / end) * (width - bin);
    const bins = new Map();
    replay.regrets.forEach((regret, decision) => {
      const left = Math.floor(place(decision) / bin) * bin;
      const [seen, differing] = bins.get(left) ?? [0, 0];
      bins.set(left, [seen + 1, differing + (regret > 0)]);
    });
    pen.fillStyle = getComputedStyle(canvas).color;
    for (const [left, [seen, differing]] of bins) pen.fillRect(left, height, bin * 0.7, -1 - (0.6 * height * differing) / seen);
    const arm = height / 9;
    for (const decision of replay.failures)
      for (const angle of [0, 90])
        paint(pen, [[this.ink, [[-arm, -arm], [arm, arm]], arm / 2]], Math.min(place(decision), width - 2 * arm), 1.6 * arm, angle);
  }

  draw(time) {
    const { width, height } = this.picture;
    this.pen.clearRect(0, 0, width, height);
    this.pen.drawImage(this.picture, 0, 0);
    this.pen.fillStyle = this.ink;
    this.pen.fillRect((time / this.end) * (width - 2), 0, 1.5 * devicePixelRatio, height);
  }
}
