// One decision as a table: a column for each option, with its facts to edit and the model's answer.
// Names come from users, so they enter the page only as text nodes.

const MOST_OPTIONS_SHOWN = 12;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const breakable = (name) => name.split(/(?<=[_.])/).flatMap((part) => [part, element("wbr")]);
const short = (number) => String(Number(number.toPrecision(5)));

function factAt(replay, column, row) {
  const [{ type, categories }, raw] = [replay.facts[column], replay.rows[column][row]];
  return Number.isNaN(raw) ? null : type === "category" ? categories[raw] : type === "boolean" ? raw > 0 : raw;
}

class Why {
  constructor(article, player, teacher, onEdit) {
    Object.assign(this, { teacher, onEdit, policy: player.model && makePolicy(player.model) });
    [this.table, this.verdict, this.undo] = [".why", ".verdict span", ".verdict button"].map((name) => article.querySelector(name));
    this.undo.onclick = () => {
      this.load(this.replay, this.decision);
      this.render();
      onEdit();
    };
    this.table.onpointerdown = (event) => this.drag(event);
  }

  load(replay, decision) {
    Object.assign(this, { replay, decision, edited: false });
    const read = new Set((this.policy?.schema.facts ?? replay.facts).map((fact) => fact.name));
    this.facts = replay.facts.map((fact, column) => ({ ...fact, column })).filter((fact) => read.has(fact.name));
    const factsOf = (source, row) =>
      new Map(this.facts.filter((fact) => fact.source === source).map((fact) => [fact.name, factAt(replay, fact.column, row)]));
    const start = replay.starts[decision];
    this.shared = factsOf("shared", start);
    this.options = Array.from({ length: replay.counts[decision] }, (_, index) => start + index).map((row) => ({
      row,
      name: replay.optionNames[replay.options[row]],
      label: replay.labels[row],
      facts: factsOf("option", row),
    }));
    this.played = this.options[replay.choices[decision]].name;
    this.answer();
  }

  request() {
    const shared = [...this.shared].map(([name, value]) => [name.replace(/^state\./, ""), value]);
    const options = Object.fromEntries(this.options.map(({ name, facts }) => [name, Object.fromEntries(facts)]));
    return { state: { ...Object.fromEntries(shared), options } };
  }

  answer() {
    let answer;
    try {
      [answer, this.problem] = [this.policy?.decide(this.request()), null];
    } catch (error) {
      this.problem = error.message;
    }
    const shares = new Map(Object.entries(answer?.probabilities ?? {}).map(([name, share]) => [fold(name), share]));
    this.choice = this.edited ? answer?.choice : this.played;
    for (const option of this.options)
      Object.assign(option, { share: shares.get(fold(option.name)), chosen: fold(option.name) === fold(this.choice) });
  }

  afterEdit() {
    this.edited = true;
    this.answer();
    this.renderAnswer();
    this.onEdit();
  }

  editor(fact, values, owner) {
    const value = values.get(fact.name);
    if (!this.policy) return value === null ? "–" : typeof value === "number" ? short(value) : String(value);
    const choices = [null, ...(fact.type === "boolean" ? [false, true] : fact.categories)];
    const input =
      fact.type === "number"
        ? element("input", { value: value === null ? "" : short(value), placeholder: "–", inputMode: "decimal", size: 1 })
        : element("select", {}, ...choices.map((each) => element("option", { selected: each === value }, String(each ?? "–"))));
    input.ariaLabel = `${fact.name} of ${owner}`;
    input.onfocus = this.onEdit;
    input.oninput = () => {
      const typed = input.value.trim().replace(",", ".");
      values.set(fact.name, fact.type === "number" ? (typed ? Number(typed) : null) : choices[input.selectedIndex]);
      this.afterEdit();
    };
    return input;
  }

  render() {
    const worth = (option) => option.chosen * 2 + (option.share ?? 0);
    const kept = new Set(this.options.toSorted((a, b) => worth(b) - worth(a)).slice(0, MOST_OPTIONS_SHOWN));
    this.shown = this.options.filter((option) => kept.has(option));
    const row = (heading, cells) => element("tr", {}, element("th", {}, ...breakable(heading)), ...cells);
    const cells = (tag, content = () => "") => this.shown.map((option) => element(tag, {}, content(option)));
    this.best = Math.max(...this.options.map((option) => option.label));
    [this.headings, this.bars] = [cells("th"), cells("td")];
    const factRows = (source, make) => this.facts.filter((fact) => fact.source === source).map((fact) => row(fact.name, make(fact)));
    this.table.replaceChildren(
      row(this.shown.length < this.options.length ? `${this.shown.length} of ${this.options.length} options` : "option", this.headings),
      ...(this.policy ? [row("probability", this.bars)] : []),
      row(this.teacher, cells("td", ({ label }) => (label === this.best ? "★ " : "") + short(label))),
      ...factRows("option", (fact) => cells("td", (option) => this.editor(fact, option.facts, option.name))),
      ...factRows("shared", (fact) => [element("td", { colSpan: this.shown.length }, this.editor(fact, this.shared, "all"))]),
    );
    this.renderAnswer();
  }

  renderAnswer() {
    this.shown.forEach(({ name, share, chosen }, index) => {
      const [heading, bar] = [this.headings[index], this.bars[index]];
      Object.assign(heading, { textContent: (chosen ? "✓ " : "") + name, className: chosen ? "chosen" : "" });
      Object.assign(bar, { textContent: share === undefined ? "–" : `${(share * 100).toFixed(1)}%`, className: "bar" });
      bar.style.setProperty("--share", `${(share ?? 0) * 100}%`);
      heading.dataset.option = bar.dataset.of = name;
      bar.dataset.probability = share;
    });
    const best = this.options.filter((option) => option.label === this.best).map((option) => option.name);
    const judged = best.includes(this.played) ? `The ${this.teacher} agrees.` : `The ${this.teacher} prefers ${best[0]}.`;
    this.verdict.textContent = this.problem ?? (this.edited ? `Would now choose ${this.choice}.` : `Chose ${this.played}. ${judged}`);
    this.undo.hidden = !this.edited;
  }

  /** Pointer events, unlike HTML's drag and drop, also work by touch. */
  drag(down) {
    const held = this.shown[this.headings.indexOf(down.target)];
    if (!held) return;
    this.onEdit();
    this.table.setPointerCapture(down.pointerId);
    this.table.onlostpointercapture = () => (this.table.onpointermove = null);
    this.table.onpointermove = ({ clientX }) => {
      const over = this.shown[this.headings.findIndex((heading) => clientX < heading.getBoundingClientRect().right)];
      if (!over || over === held) return;
      const place = this.options.indexOf(over);
      this.options = this.options.filter((option) => option !== held).toSpliced(place, 0, held);
      this.answer();
      this.render();
    };
  }
}
