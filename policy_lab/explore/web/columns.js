// Picks which options or objects get a column, so that a table never has to scroll sideways.

export class Columns {
  /** `ranked` has all the owners, those most worth showing first. */
  constructor(ranked) {
    this.ranked = ranked;
    this.shown = new Set();
    this.page = 0;
    this.pages = 1;
  }

  /** Shows the pinned owners, and fills the rest of `room` columns with a page of the others. */
  layOut(room, pinned) {
    const others = this.ranked.filter((owner) => !pinned.has(owner));
    const free = Math.max(room - pinned.size, 1);
    this.pages = Math.max(Math.ceil(others.length / free), 1);
    this.page = Math.min(this.page, this.pages - 1);
    const first = Math.max(Math.min(this.page * free, others.length - free), 0);
    this.shown = new Set([...pinned, ...others.slice(first, first + free)]);
  }

  /** Shows these owners too, in place of the lowest ranked. Returns whether that changed anything. */
  include(owners) {
    const missing = [...owners].filter((owner) => !this.shown.has(owner));
    for (const owner of missing) {
      this.shown.delete(this.ranked.findLast((each) => this.shown.has(each) && !owners.has(each)));
      this.shown.add(owner);
    }
    return missing.length > 0;
  }
}
