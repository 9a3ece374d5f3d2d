// The control in one cell of facts, and the note that explains what was made of the reader's typing.

import { element } from "dom.js";
import { mayBeAbsent, mayBeNegative, refusalOf, remarkOn } from "fact-range.js";
import { formatNumber, formatValue } from "format.js";
import { readings } from "read-number.js";

const OWN_DECIMAL_MARK = (0.5).toLocaleString(navigator.language).includes(",") ? "," : ".";

export class Editor {
  /** `inputs` are the model's inputs for this kind of owner. `onEdit` is called with the owner. */
  constructor(decision, owner, fact, inputs, onEdit) {
    Object.assign(this, { decision, owner, fact, inputs, onEdit });
    this.note = element("p", { className: "note", role: "status", hidden: true });
    const value = owner.values.get(fact.name);
    this.control = fact.type === "number" ? this.numberField(value) : this.menu(value);
    this.control.ariaLabel = owner.name ? `${fact.name} of ${owner.name}` : fact.name;
  }

  numberField(value) {
    return element("input", {
      value: value === null ? "" : formatNumber(value),
      placeholder: mayBeAbsent(this.fact) ? "none" : "",
      inputMode: mayBeNegative(this.fact) ? "text" : "decimal", // a phone's number pad has no minus
      autocomplete: "off",
      spellcheck: false,
      oninput: () => this.read(this.control.value.trim()),
    });
  }

  menu(value) {
    const choices = this.fact.type === "boolean" ? [false, true] : [...this.fact.categories];
    if (mayBeAbsent(this.fact)) choices.unshift(null);
    if (!choices.includes(value)) choices.unshift(value);
    const entries = choices.map((choice) => element("option", { selected: choice === value }, formatValue(choice)));
    const onchange = () => this.accept(choices[this.control.selectedIndex]);
    return element("select", { onchange }, ...entries);
  }

  read(text) {
    if (!text) return this.check(null);
    const numbers = readings(text, OWN_DECIMAL_MARK);
    if (numbers.length === 1) return this.check(numbers[0]);
    if (!numbers.length) return this.refuse(`“${text}” is not a number. Type one without a unit, such as 12 or 0.5.`);
    const [first, second] = numbers.map((number) => this.answerButton(number));
    this.refuse("Do you mean ", first, " or ", second, "?");
  }

  answerButton(number) {
    const onclick = () => {
      this.control.value = String(number);
      this.control.focus();
      this.check(number);
    };
    return element("button", { onclick }, String(number));
  }

  check(value) {
    const refusal = refusalOf(this.fact, value);
    if (refusal) this.refuse(refusal);
    else this.accept(value);
  }

  accept(value) {
    this.owner.values.set(this.fact.name, value);
    this.decision.unreadCells.delete(this);
    const remark = remarkOn(this.fact, value, this.inputs);
    this.finish(remark ? [remark] : []);
  }

  refuse(...words) {
    this.decision.unreadCells.add(this);
    this.finish(words);
  }

  finish(words) {
    const unread = this.decision.unreadCells.has(this);
    this.note.replaceChildren(this.owner.name && `${this.owner.name}: `, ...words);
    this.note.hidden = !words.length;
    this.note.classList.toggle("problem", unread);
    this.control.ariaInvalid = String(unread);
    this.control.classList.add("edited");
    this.onEdit(this.owner);
  }
}
