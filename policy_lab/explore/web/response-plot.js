// Lets the reader of a table pick an option and a fact, and plots how the option's probability moves with the fact.

import { element } from "dom.js";
import { probabilityChart } from "probability-chart.js";
import { meanResponse, presentValue, response, valuesToTry } from "response.js";

const pointsOf = (values, probabilities) => values.map((value, index) => [value, probabilities[index]]);

function fillMenu(menu, names, wanted) {
  if (names.join("\n") !== [...menu.options].map((entry) => entry.value).join("\n"))
    menu.replaceChildren(...names.map((name) => element("option", { value: name }, name)));
  menu.value = wanted;
}

export class ResponsePlot {
  constructor(root) {
    this.root = root;
    root.hidden = false;
    this.optionMenu = root.querySelector(".plotted-option");
    this.factMenu = root.querySelector(".plotted-fact");
    this.optionMenu.onchange = () => this.render();
    this.factMenu.onchange = () => this.render();
    this.curves = new Map(); // by fact and option: the values to try, and the mean response once it is known
  }

  resize() {
    const width = this.root.clientWidth;
    if (width === this.width) return;
    this.width = width;
    if (this.decision) this.render();
  }

  /** The reader's picks stay from one decision to the next, as long as it offers that option. */
  show(decision) {
    this.decision = decision;
    this.facts = [...decision.optionFacts, ...decision.sharedFacts];
    this.root.hidden = !this.facts.length;
    if (!this.facts.length) return;
    const names = decision.options.map((option) => option.name);
    fillMenu(
      this.optionMenu,
      names,
      names.includes(this.optionMenu.value) ? this.optionMenu.value : decision.played.name,
    );
    const firstFact = this.facts.find((fact) => fact.type === "number") ?? this.facts[0];
    fillMenu(
      this.factMenu,
      this.facts.map((fact) => fact.name),
      this.factMenu.value || firstFact.name,
    );
    this.render();
  }

  curveFor(fact, optionName) {
    const key = JSON.stringify([fact.name, optionName]);
    if (!this.curves.has(key)) {
      const curve = { values: valuesToTry(this.decision.replay, fact, optionName), mean: undefined };
      this.curves.set(key, curve);
      meanResponse(this.decision, fact, optionName, curve.values).then((mean) => {
        curve.mean = mean;
        this.render();
      });
    }
    return this.curves.get(key);
  }

  render() {
    if (this.root.hidden) return;
    const { decision } = this;
    const optionName = this.optionMenu.value;
    const fact = this.facts[this.factMenu.selectedIndex];
    const curve = this.curveFor(fact, optionName);
    const present = presentValue(decision, fact, optionName);
    const values = [...new Set([...curve.values, present])].filter((value) => value !== null);
    if (fact.type === "number") values.sort((a, b) => a - b);

    const series = [];
    if (curve.mean) series.push({ className: "mean", points: pointsOf(curve.values, curve.mean.probabilities) });
    if (!decision.unreadCells.size) {
      const points = pointsOf(values, response(decision, fact, optionName, values));
      series.push(
        { className: "own", points },
        { className: "present", points: points.filter(([value]) => value === present) },
      );
    }
    const xTitle = fact.source === "option" ? `${fact.name} of ${optionName}` : fact.name;
    const chart = probabilityChart(this.width, values, series, { xTitle, yTitle: `probability of ${optionName}` });
    this.root.querySelector(".chart").replaceChildren(chart);
    this.root.querySelector(".mean-key").hidden = !curve.mean;
    this.root.querySelector(".averaged").textContent = curve.mean?.decisions ?? "";
    this.root.ariaBusy = String(curve.mean === undefined);
  }
}
