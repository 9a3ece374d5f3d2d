// The one time that all players show, in the game's own units.

const LONGEST_STEP_MS = 100; // a hidden tab gets no frames, and should not leap ahead when it returns

export class Clock {
  time = 0;
  end = 0;
  rate = 1; // units of time in a second of play
  speed = 1;
  playing = false;

  constructor(onChange) {
    this.onChange = onChange;
  }

  /** Pauses at that time. */
  seek(time) {
    cancelAnimationFrame(this.request);
    this.playing = false;
    this.time = Math.min(Math.max(time, 0), this.end);
    this.onChange();
  }

  /** Plays or pauses. At the end, plays again from the start. */
  toggle() {
    if (this.playing) return this.seek(Math.floor(this.time));
    if (this.time >= this.end) this.time = 0;
    this.playing = true;
    this.advancedAt = performance.now();
    this.advance(this.advancedAt);
  }

  advance(now) {
    const seconds = Math.min(Math.max(now - this.advancedAt, 0), LONGEST_STEP_MS) / 1000;
    this.advancedAt = now;
    this.time += seconds * this.rate * this.speed;
    if (this.time >= this.end) return this.seek(this.end);
    this.onChange();
    this.request = requestAnimationFrame((later) => this.advance(later));
  }
}
