// The table of a decision's objects: the things that the player sees and cannot choose.

import { element } from "dom.js";
import { FactTable, tableRow } from "fact-table.js";

export class ObjectTable extends FactTable {
  constructor(notes, onEdit, onPoint) {
    super("objects", notes, onEdit);
    // A board of sightings picks out the object whose column has the pointer or the focus.
    const point = (cell) => {
      const name = this.shown[cell?.cellIndex - 1]?.name;
      if (name === this.decision.pointedAt) return;
      this.decision.pointedAt = name;
      onPoint();
    };
    for (const type of ["pointerover", "focusin"])
      this.table.addEventListener(type, ({ target }) => point(target.closest("td, th")));
    this.table.addEventListener("pointerleave", () => point(null));
  }

  contents(decision) {
    return { owners: decision.objects, facts: decision.objectFacts, inputs: decision.policy?.schema.object_inputs };
  }

  ranked() {
    return [...this.owners];
  }

  pinned() {
    return [];
  }

  head() {
    if (!this.shown.length) return [tableRow("There are no objects in this decision.", "", [], "section")];
    return [
      tableRow(
        "object",
        "",
        this.shown.map((object) => this.heading(object)),
        "names",
      ),
    ];
  }

  body() {
    const rows = this.factRows();
    if (!this.decision.policy || !this.shown.length) return rows;
    const button = (object) =>
      element("button", { ariaLabel: `Remove ${object.name}`, onclick: () => this.remove(object) }, "Remove");
    return [
      ...rows,
      tableRow(
        "",
        "",
        this.shown.map((object) => element("td", {}, button(object))),
      ),
    ];
  }

  remove(object) {
    this.owners.splice(this.owners.indexOf(object), 1);
    this.decision.removedObjects.add(object.name);
    for (const editor of this.editors.get(object).values()) this.decision.unreadCells.delete(editor);
    this.columns.ranked = this.ranked();
    this.table.focus({ preventScroll: true });
    this.layOut();
    this.onEdit(object);
  }
}
