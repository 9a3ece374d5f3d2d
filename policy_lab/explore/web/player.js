// Keeps one player's card and decision panel in step with the clock.

import { Decision } from "decision.js";
import { DecisionPanel } from "decision-panel.js";
import { PlayerCard } from "player-card.js";
import { Replay } from "replay.js";
import { makePolicy } from "scorer.js";
import { unpack } from "unpack.js";

const PANEL_REFRESH_MS = 150; // during play, a table that changed faster could not be read
const PANEL_HOLD_MS = 700; // under a finger it waits, so that a tap finds the cell that it began on

export class Player {
  constructor(data, about, clock, onFollow) {
    this.name = data.name;
    this.clock = clock;
    this.policy = data.model && makePolicy(data.model);
    this.packedReplays = data.replays;
    this.replays = [];
    const seek = (time) => clock.seek(time);
    this.card = new PlayerCard(data, about, { follow: onFollow, seek });
    this.panel = new DecisionPanel(data, about, {
      seek,
      hold: () => (this.panelDueAt = performance.now() + PANEL_HOLD_MS),
      pause: () => this.pauseAtPanel(),
      edit: () => this.draw(),
      point: () => this.draw(),
      undo: () => this.undo(),
    });
  }

  load(seedIndex) {
    this.replays[seedIndex] ??= unpack(this.packedReplays[seedIndex]).then((unpacked) => new Replay(unpacked));
    return this.replays[seedIndex];
  }

  open(replay) {
    this.replay = replay;
    this.decision = null;
    this.card.open(replay, this.clock.end);
  }

  resize() {
    this.card.resize();
    this.panel.resize();
  }

  /** Pauses at what the panel shows, so that the cell under the pointer is not replaced. */
  pauseAtPanel() {
    if (!this.clock.playing) return;
    this.decision = this.panel.decision;
    this.clock.seek(this.panelTime);
  }

  undo() {
    this.decision = null;
    this.draw();
  }

  draw() {
    const { time, playing } = this.clock;
    const moment = this.replay.momentAt(time);
    if (this.decision?.index !== moment.index) this.decision = new Decision(this.replay, moment.index, this.policy);
    this.card.draw(time, moment, this.decision);
    if (playing && performance.now() < this.panelDueAt) return;
    if (this.panel.decision !== this.decision) this.panel.show(this.decision);
    this.panel.showMoment(moment);
    this.panelTime = moment.ended ? Math.floor(time) : (this.replay.stops.findLast((stop) => stop <= time) ?? 0);
    this.panelDueAt = performance.now() + PANEL_REFRESH_MS;
  }
}
