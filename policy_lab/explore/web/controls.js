// The bar of buttons that moves the clock. A button with nowhere to go is disabled.

import { byId, element, enable } from "dom.js";
import { formatClock, formatCount } from "format.js";

/** The first of these times that is still to come, or else round to the first. */
function nextOf(times, now) {
  const next = times.find((time) => time > now) ?? times[0];
  return next === now ? undefined : next;
}

// For each button, the time that it goes to in the followed player's replay.
const TARGETS = {
  previous: (replay, now) => replay.stops.findLast((time) => time < now),
  next: (replay, now) => replay.stops.find((time) => time > now),
  disagreement: (replay, now) => nextOf(replay.disagreementTimes, now),
  death: (replay, now) => nextOf(replay.deathTimes, now),
};

export class Controls {
  /** `followed` gives the replay that the buttons step through. */
  constructor(about, clock, followed, onSeed) {
    Object.assign(this, { about, clock, followed });
    byId("play").onclick = () => clock.toggle();
    for (const [id, target] of Object.entries(TARGETS))
      byId(id).onclick = () => clock.seek(target(followed(), clock.time));
    byId("disagreement").hidden = !about.judge;
    byId("scrub").oninput = ({ target }) => clock.seek(Number(target.value));
    byId("speed").onchange = ({ target }) => (clock.speed = Number(target.value));
    byId("seed").append(...about.seeds.map((seed) => element("option", {}, seed)));
    byId("seed").disabled = about.seeds.length < 2;
    byId("seed").onchange = onSeed;
    byId("find").oninput = ({ target }) => target.setCustomValidity("");
    byId("find").onchange = ({ target }) => this.find(target);

    // Tables keep their headings in view just under this bar.
    const bar = document.querySelector("nav");
    new ResizeObserver(() => document.documentElement.style.setProperty("--bar", `${bar.offsetHeight}px`)).observe(bar);
  }

  /** Goes to the decision of a table whose id was typed. */
  find(field) {
    const typed = field.value.trim();
    if (!typed) return;
    const { ids, times } = this.followed();
    const index = ids ? ids.indexOf(typed) : Number(typed) - 1;
    if (times[index] !== undefined) {
      field.value = "";
      return this.clock.seek(times[index]);
    }
    field.setCustomValidity(`This page has no decision “${typed}”.`);
    field.reportValidity();
  }

  draw() {
    const { clock } = this;
    const replay = this.followed();
    for (const [id, target] of Object.entries(TARGETS))
      enable(byId(id), target(replay, clock.time) !== undefined, byId("play"));
    byId("play").disabled = clock.end === 0;
    byId("play").textContent = clock.playing ? "Pause" : "Play";
    Object.assign(byId("scrub"), { max: clock.end, value: clock.time, disabled: clock.end === 0 });
    const timed = replay.film || replay.pictures;
    const decisions = this.about.isTable ? clock.end + 1 : clock.end; // a game's end comes after its last decision
    const count = `${formatCount(Math.min(Math.floor(clock.time) + 1, decisions))} of ${formatCount(decisions)}`;
    byId("clock").value = timed ? formatClock(clock.time / clock.rate) : count;
  }
}
