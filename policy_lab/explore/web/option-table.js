// The table of a decision's options: the model's probabilities, the judge's values, and the facts.

import { element, holdHeight } from "dom.js";
import { FactTable, tableRow } from "fact-table.js";
import { formatApart, formatPercent } from "format.js";
import { listedFacts } from "shared-facts.js";

export class OptionTable extends FactTable {
  constructor(about, notes, onEdit) {
    super("options", notes, onEdit);
    this.optionNotes = new Map(about.optionNotes);
    this.judge = about.judge;
  }

  contents(decision) {
    return { owners: decision.options, facts: decision.optionFacts, inputs: decision.policy?.schema.inputs };
  }

  ranked() {
    return this.decision.ranked();
  }

  pinned() {
    return [this.decision.chosen ?? this.decision.played, this.decision.favourite];
  }

  head() {
    const names = tableRow(
      "option",
      "",
      this.shown.map((option) => this.heading(option)),
      "names",
    );
    this.bars = this.shown.map(() => element("td", { className: "bar" }));
    return this.decision.policy ? [names, tableRow("probability", "by the model", this.bars)] : [names];
  }

  body() {
    const { shared, sharedFacts, favourites } = this.decision;
    const rows = [];
    const meanings = this.shown.map((option) => this.optionNotes.get(option.name));
    if (this.owners.every((option) => this.optionNotes.has(option.name))) {
      const cells = meanings.map((meaning) => element("td", { className: "meaning" }, meaning));
      rows.push(tableRow("does", "", cells, "option-notes"));
    }
    if (favourites.length) {
      const best = favourites[0].label;
      const cells = formatApart(
        this.shown.map((option) => option.label),
        best,
      ).map((text) => element("td", {}, text));
      rows.push(tableRow(this.judge.row, this.judge.hint, cells, "labels"));
    }
    rows.push(...this.factRows());
    if (sharedFacts.length) rows.push(tableRow("Facts that all options share", "", [], "section"));
    rows.push(...this.listedFacts.map((fact) => this.factRow(fact, [shared], "shared")));
    if (this.listedFacts.length < sharedFacts.length) rows.push(this.listAllRow());
    return rows;
  }

  show(decision) {
    const { shared, sharedFacts } = decision;
    this.listedFacts = this.listsAll ? sharedFacts : listedFacts(sharedFacts, shared.values);
    super.show(decision);
  }

  listAllRow() {
    const { sharedFacts } = this.decision;
    const onclick = () => {
      this.listsAll = true;
      this.listedFacts = sharedFacts;
      this.table.focus({ preventScroll: true });
      this.render();
    };
    const button = element("button", { className: "list-all", onclick }, "Show all");
    return tableRow(
      "",
      `${this.listedFacts.length} of ${sharedFacts.length} shared facts are listed.`,
      [element("td", {}, button)],
      "shared",
    );
  }

  render() {
    super.render();
    this.renderAnswer();
    holdHeight(this.table.tHead);
  }

  /** After an edit of `owner`, whose column must stay, the model may choose an option that has none. */
  afterEdit(owner) {
    if (this.columns.include(this.needed(owner))) this.render();
    else this.renderAnswer();
  }

  renderAnswer() {
    this.shown.forEach((option, index) => {
      const chosen = option === this.decision.chosen;
      const favourite = this.decision.favourites.includes(option);
      const heading = this.heading(option);
      heading.classList.toggle("chosen", chosen);
      heading.classList.toggle("favourite", favourite);
      heading.querySelector(".signs").textContent = (chosen ? "✓" : "") + (favourite ? "★" : "");
      const bar = this.bars[index];
      bar.textContent = option.probability === undefined ? "–" : formatPercent(option.probability, 1);
      bar.style.setProperty("--share", formatPercent(option.probability ?? 0));
      Object.assign(bar.dataset, { of: option.name, probability: option.probability ?? "" });
    });
  }
}
