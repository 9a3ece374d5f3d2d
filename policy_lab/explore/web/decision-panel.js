// Shows why one player chose as it did: its options, its objects and, for a table, the plot of one fact.

import { enable, fromTemplate } from "dom.js";
import { formatCount } from "format.js";
import { ObjectTable } from "object-table.js";
import { OptionTable } from "option-table.js";
import { ResponsePlot } from "response-plot.js";
import { verdict } from "verdict.js";

export class DecisionPanel {
  /** `on` has `hold`, for a press that may be a tap or a scroll, `pause`, `edit`, `point`, `undo` and `seek`. */
  constructor(player, about, on) {
    this.judge = about.judge;
    this.on = on;
    this.root = fromTemplate("decision-panel");
    this.part(".name").textContent = player.name;
    this.part(".editable").hidden = !player.model;
    this.part(".undo").hidden = !player.model;
    this.part(".undo").onclick = on.undo;

    const onEdit = (owner) => this.afterEdit(owner);
    const notes = new Map(player.factNotes ?? about.factNotes);
    this.optionTable = new OptionTable(about, notes, onEdit);
    this.objectTable = new ObjectTable(notes, onEdit, on.point);
    this.part(".option-part").append(this.optionTable.root);
    this.part(".object-part").append(this.objectTable.root);
    this.plot = about.isTable ? new ResponsePlot(this.part(".plot-part")) : null;

    this.root.addEventListener("pointerdown", on.hold);
    const pauseAtControl = ({ target }) => target.closest("input, select, button, .movable") && on.pause();
    for (const type of ["focusin", "click"]) this.root.addEventListener(type, pauseAtControl, { capture: true });
  }

  part(selector) {
    return this.root.querySelector(selector);
  }

  resize() {
    const width = this.part(".option-part").clientWidth;
    this.optionTable.resize(width);
    this.objectTable.resize(width);
    this.plot?.resize();
  }

  show(decision) {
    this.decision = decision;
    this.optionTable.show(decision);
    this.part(".object-part").hidden = !decision.objectFacts.length;
    if (decision.objectFacts.length) this.objectTable.show(decision);
    this.plot?.show(decision);
    this.renderVerdict();
  }

  /** Says which decision this is and, at a death, offers the disagreement before it. */
  showMoment({ index, death, ended }) {
    const { replay } = this.decision;
    let title = `decision ${formatCount(index + 1)} of ${formatCount(replay.times.length)}`;
    if (replay.ids) title = `decision ${replay.ids[index]}`;
    if (ended) title = "the last decision shown";
    if (death) title = "the decision that led to the death";
    this.part(".which").textContent = title;
    const earlier = death && replay.disagreementBefore(death);
    const rewind = this.part(".rewind");
    rewind.hidden = earlier === undefined;
    rewind.onclick = () => this.on.seek(earlier);
  }

  afterEdit(owner) {
    this.on.pause();
    this.decision.update();
    this.optionTable.afterEdit(owner);
    this.plot?.render();
    this.renderVerdict();
    this.on.edit();
  }

  renderVerdict() {
    for (const line of this.root.querySelectorAll(".verdict")) line.textContent = verdict(this.decision, this.judge);
    enable(this.part(".undo"), this.decision.edited, this.optionTable.table);
  }
}
