// One player's run of decisions (see page.py), and what it was doing at each time.

// At this pace one disagreement lasts for several decisions, so only the first of a run is a place to stop.
const FAST_DECISIONS_PER_SECOND = 8;

export class Replay {
  constructor(unpacked) {
    Object.assign(this, unpacked);
    this.deathTimes = this.deaths.map((death) => death.time);
    this.stops = [...new Set([...this.times, ...this.deathTimes, this.end])].sort((a, b) => a - b);
    const fast = (this.times.length / (this.end || 1)) * this.rate >= FAST_DECISIONS_PER_SECOND;
    this.disagreementTimes = [...this.times].filter(
      (_, index) => this.disagrees(index) && !(fast && this.disagrees(index - 1)),
    );
  }

  disagrees(decision) {
    return this.regrets?.[decision] > 0;
  }

  /** The last decision made by then. */
  decisionAt(time) {
    let low = 0;
    let high = this.times.length - 1;
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.times[middle] <= time) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /** The decision to show, the death that it has led to by then, if any, and whether the replay has ended. */
  momentAt(time) {
    const index = this.decisionAt(time);
    const death = this.deaths.find((each) => each.decision === index && each.time <= time);
    return { index, death, ended: this.ending !== null && time >= this.end };
  }

  /** The last disagreement before the decision that led to this death, within the same life. */
  disagreementBefore(death) {
    const born = this.deathTimes.findLast((time) => time < death.time) ?? -1;
    return this.disagreementTimes.findLast((time) => born < time && time < this.times[death.decision]);
  }
}
