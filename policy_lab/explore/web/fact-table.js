// A table with a column for each option or object that fits, and a row for each fact, which a model's reader may edit.

import { Columns } from "columns.js";
import { breakable, element, enable, fromTemplate, keepingFocus } from "dom.js";
import { Editor } from "editor.js";
import { formatCount, formatValue } from "format.js";
import { allowReordering } from "reorder.js";

const NARROW_PIXELS = 470; // in less room, a fact's name goes above its cells
const CELLS_SHARE = 0.6; // of a wider table; the stylesheet agrees
const LEAST_COLUMN_PIXELS = 62;
const MOST_COLUMN_PIXELS = 104;
const LETTER_PIXELS = 7;

export function tableRow(name, meaning, cells, className = "") {
  const heading = element("th", { scope: "row" }, element("span", { className: "name" }, ...breakable(name)));
  if (meaning) heading.append(" ", element("span", { className: "meaning" }, meaning));
  return element("tr", { className }, heading, ...cells);
}

/** A subclass gives `contents()`, `ranked()`, `pinned()`, `head()` and `body()`. */
export class FactTable {
  /** `noun` is what the columns are, in the plural. `notes` maps a fact's name to its meaning. */
  constructor(noun, notes, onEdit) {
    Object.assign(this, { noun, notes, onEdit });
    this.root = fromTemplate("fact-table");
    this.root.classList.add(noun);
    this.table = this.root.querySelector("table");
    this.pager = this.root.querySelector(".pager");
    [this.earlier, this.later] = this.pager.querySelectorAll("button");
    this.earlier.onclick = () => this.turnPage(-1);
    this.later.onclick = () => this.turnPage(1);
    this.earlier.ariaLabel = `Previous ${noun}`;
    this.later.ariaLabel = `More ${noun}`;
    this.width = 0;
    allowReordering(this.table, (from, to) => this.move(from, to));
  }

  show(decision) {
    this.decision = decision;
    const { owners, facts, inputs } = this.contents(decision);
    Object.assign(this, { owners, facts, inputs });
    this.columns = new Columns(this.ranked());
    // Kept between renderings, so that the focus and half-typed text survive them.
    this.headings = new Map();
    this.editors = new Map();
    this.layOut();
  }

  resize(width) {
    if (width === this.width) return;
    this.width = width;
    this.table.tHead.style.minHeight = "";
    this.table.classList.toggle("narrow", width < NARROW_PIXELS);
    if (this.decision) this.layOut();
  }

  /** How many columns fit. */
  room() {
    const longestWord = (owner) => Math.max(...owner.name.split(/[_. ]/).map((word) => word.length));
    const lengths = this.owners.map(longestWord).sort((a, b) => b - a);
    const wanted = ((lengths[Math.floor(lengths.length / 4)] ?? 0) + 2) * LETTER_PIXELS; // the longest quarter may wrap
    const each = Math.min(Math.max(wanted, LEAST_COLUMN_PIXELS), MOST_COLUMN_PIXELS);
    return Math.floor((this.width * (this.width < NARROW_PIXELS ? 1 : CELLS_SHARE)) / each);
  }

  /** The owners that must have a column: the subclass's, and those with a cell that needs fixing. */
  needed(...more) {
    const unread = [...this.decision.unreadCells].map((editor) => editor.owner);
    return new Set([...this.pinned(), ...unread, ...more].filter((owner) => this.owners.includes(owner)));
  }

  layOut() {
    this.columns.layOut(this.room(), this.needed());
    this.render();
  }

  turnPage(by) {
    this.columns.page += by;
    this.layOut();
  }

  move(from, to) {
    const held = this.shown[from];
    const place = this.owners.indexOf(this.shown[to]);
    this.owners.splice(this.owners.indexOf(held), 1);
    this.owners.splice(place, 0, held);
    this.render();
    this.onEdit(held);
  }

  heading(owner) {
    if (!this.headings.has(owner)) {
      const title = "Drag this, or press the arrow keys, to move it";
      const movable = this.decision.policy ? { className: "movable", tabIndex: 0, title } : {};
      const heading = element(
        "th",
        { scope: "col", ...movable },
        element("span", { className: "signs" }),
        ...breakable(owner.name),
      );
      heading.dataset.name = owner.name;
      this.headings.set(owner, heading);
    }
    return this.headings.get(owner);
  }

  editor(owner, fact) {
    if (!this.editors.has(owner)) this.editors.set(owner, new Map());
    const own = this.editors.get(owner);
    if (!own.has(fact)) own.set(fact, new Editor(this.decision, owner, fact, this.inputs, this.onEdit));
    return own.get(fact);
  }

  factRow(fact, owners, className) {
    const meaning = this.notes.get(fact.name);
    if (!this.decision.policy) {
      const cells = owners.map((owner) => element("td", {}, formatValue(owner.values.get(fact.name))));
      return tableRow(fact.name, meaning, cells, className);
    }
    const editors = owners.map((owner) => this.editor(owner, fact));
    const cells = editors.map((editor) => element("td", {}, editor.control));
    const notes = element("td", { className: "notes" }, ...editors.map((editor) => editor.note));
    return tableRow(fact.name, meaning, [...cells, notes], className);
  }

  factRows() {
    return this.shown.length ? this.facts.map((fact) => this.factRow(fact, this.shown)) : [];
  }

  render() {
    this.shown = this.owners.filter((owner) => this.columns.shown.has(owner));
    this.table.style.setProperty("--columns", Math.max(this.shown.length, 1));
    keepingFocus(() => {
      this.table.tHead.replaceChildren(...this.head());
      this.table.tBodies[0].replaceChildren(...this.body());
    });
    this.pager.querySelector("span").textContent =
      `${this.shown.length} of ${formatCount(this.owners.length)} ${this.noun}`;
    enable(this.earlier, this.columns.page > 0, this.table);
    enable(this.later, this.columns.page < this.columns.pages - 1, this.table);
    this.pager.hidden = this.shown.length === this.owners.length;
  }
}
