// One player at a glance: who it is, its board, its timeline, and what has just happened.

import { fromTemplate, holdHeight } from "dom.js";
import { FilmBoard } from "film-board.js";
import { formatCounter } from "format.js";
import { ImageBoard } from "image-board.js";
import { showLikelyOptions } from "likely-options.js";
import { PictureBoard } from "picture-board.js";
import { Timeline } from "timeline.js";
import { recordedVerdict } from "verdict.js";

export class PlayerCard {
  /** `on` has the handlers `follow` and `seek`. */
  constructor(player, about, on) {
    this.judge = about.judge;
    this.isModel = Boolean(player.model);
    this.root = fromTemplate("player-card");
    this.part(".name").textContent = player.name;
    this.part(".role").textContent = player.role;
    this.part(".role").classList.toggle("model", this.isModel);
    this.radio = this.part("[type=radio]");
    this.radio.hidden = about.players.length === 1;
    this.radio.onchange = on.follow;
    this.part(".timeline").onclick = ({ offsetX, target }) =>
      on.seek(Math.round((offsetX / target.clientWidth) * this.end));
  }

  part(selector) {
    return this.root.querySelector(selector);
  }

  open(replay, end) {
    this.replay = replay;
    this.end = end;
    const root = this.part(".board");
    this.board = null;
    if (replay.film) this.board = new FilmBoard(root, replay.film);
    if (replay.pictures)
      this.board = new (replay.pictures.images ? ImageBoard : PictureBoard)(root, replay.pictures, replay.counters);
    this.part(".likely").hidden = !(replay.pictures && this.isModel);
    root.hidden = !this.board;
    if (this.board) root.style.setProperty("--aspect", this.board.size[0] / this.board.size[1]);
  }

  widths() {
    return [this.root.clientWidth, this.part(".board").clientWidth];
  }

  resize() {
    this.part(".status").style.minHeight = "";
    this.board?.resize();
    this.timeline = new Timeline(this.part(".timeline"), this.replay, this.end);
  }

  draw(time, moment, decision) {
    this.board?.draw(time, moment, decision);
    if (!this.part(".likely").hidden) showLikelyOptions(this.part(".likely"), decision);
    this.timeline.draw(time);
    const counters = this.board?.counters(time, moment) ?? [];
    this.part(".counters").textContent = counters
      .map(([name, value]) => formatCounter(name, value).replaceAll(" ", "\u00a0"))
      .join(" · ");
    this.root.classList.toggle("died", Boolean(moment.death));
    this.root.classList.toggle("ended", moment.ended);
    this.part(".status").textContent = this.status(moment, decision);
    if (!moment.ended) holdHeight(this.part(".status"));
  }

  status({ death, ended }, decision) {
    const sentences = [];
    if (death) sentences.push(`✕ ${ended ? "Died" : "Lost a life"} after choosing ${decision.played.name}.`);
    if (ended) sentences.push(this.replay.ending);
    return sentences.join(" ") || recordedVerdict(decision, this.judge);
  }
}
