// Wires the page together: one clock, and a panel for each player.

const DECISIONS_PER_SECOND = 2; // where there is no film to set the pace
const TABLE_REFRESH_MS = 120; // during play, faster than this could not be read
const SECONDS_BEFORE_A_FAILURE = 1.5;

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

class Panel {
  constructor(player) {
    this.player = player;
    this.article = byId("player").content.firstElementChild.cloneNode(true);
    this.part = (name) => this.article.querySelector(name);
    this.part(".name").textContent = player.name;
    this.part(".timeline").onclick = ({ offsetX, target }) => seek((offsetX / target.clientWidth) * clock.end);
    this.article.onpointerdown = () => (this.part("[type=radio]").checked = true);
    this.why = new Why(this.article, player, data.teacher, () => seek(clock.time));
    byId("players").append(this.article);
  }

  open(replay) {
    this.replay = replay;
    this.part(".board").hidden = !replay.film;
    this.board = replay.film && new Board(this.part(".board"), replay.film);
    this.timeline = new Timeline(this.part(".timeline"), replay, clock.end);
  }

  /** The last decision made by then. */
  decisionAt(time) {
    let [low, high] = [0, this.replay.times.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.replay.times[middle] <= time) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  draw(refreshTable) {
    const [{ why, replay }, decision] = [this, this.decisionAt(clock.time)];
    if (why.replay !== replay || why.decision !== decision) {
      why.load(replay, decision);
      this.tableIsOld = true;
    }
    if (this.tableIsOld && refreshTable) {
      why.render();
      this.tableIsOld = false;
    }
    const over = clock.time >= lastMoment(replay) && replay.film;
    const counters = this.board?.draw(clock.time, over ? [] : why.options) ?? `decision ${decision + 1} of ${replay.times.length}`;
    this.part(".counters").textContent = counters + (over ? " · over" : "");
    this.timeline.draw(clock.time);
  }
}

const clock = { time: 0, end: 1, rate: 1, playing: false, drawnAt: 0, tableAt: 0, request: 0 };
const panels = data.players.map((player) => new Panel(player));
const followed = () => panels.find((panel) => panel.part("[type=radio]").checked);
const lastMoment = (replay) => (replay.film ? replay.film.sprites[0][0].length - 1 : replay.times.at(-1));

function draw(refreshTable = true) {
  for (const panel of panels) panel.draw(refreshTable);
  const seconds = clock.time / clock.rate;
  byId("scrub").value = clock.time;
  byId("clock").value = panels[0].board ? `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(1).padStart(4, "0")}` : "";
  byId("play").textContent = clock.playing ? "Pause" : "Play";
}

function seek(time) {
  cancelAnimationFrame(clock.request);
  Object.assign(clock, { time: Math.min(Math.max(Math.floor(time), 0), clock.end), playing: false });
  draw();
}

function advance(now) {
  const seconds = Math.min(Math.max(now - clock.drawnAt, 0), 100) / 1000;
  Object.assign(clock, { time: clock.time + seconds * clock.rate * byId("speed").value, drawnAt: now });
  if (clock.time >= clock.end) return seek(clock.end);
  const refreshTable = now - clock.tableAt > TABLE_REFRESH_MS;
  if (refreshTable) clock.tableAt = now;
  draw(refreshTable);
  clock.request = requestAnimationFrame(advance);
}

function toggle() {
  if (clock.playing) return seek(clock.time);
  Object.assign(clock, { time: clock.time % clock.end, playing: true, drawnAt: performance.now() });
  advance(clock.drawnAt);
}

function step(direction) {
  const { times } = followed().replay;
  seek((direction > 0 ? times.find((time) => time > clock.time) : times.findLast((time) => time < clock.time)) ?? clock.time);
}

/** Goes to the first of these moments that is still to come, or else round to the first. */
function jump(moments) {
  if (moments.length) seek(moments.find((time) => time > clock.time) ?? moments[0]);
}

function nextFailure() {
  const { times, failures, film } = followed().replay;
  jump(failures.map((decision) => Math.floor(times[decision] - (film ? SECONDS_BEFORE_A_FAILURE * clock.rate : 0))));
}

function nextDisagreement() {
  const { times, regrets, film } = followed().replay;
  jump(times.filter((_, decision) => regrets[decision] > 0 && !(film && regrets[decision - 1] > 0)));
}

async function openSeed() {
  const index = Math.max(byId("seed").selectedIndex, 0);
  const replays = await Promise.all(data.players.map(({ replays }) => (replays[index] = Promise.resolve(replays[index]).then(unpackOnce))));
  if (index !== Math.max(byId("seed").selectedIndex, 0)) return;
  clock.end = byId("scrub").max = Math.max(...replays.map(lastMoment), 1);
  clock.rate = replays[0].film?.frames_per_second ?? DECISIONS_PER_SECOND;
  panels.forEach((panel, number) => panel.open(replays[number]));
  byId("failure").hidden = !replays.some((replay) => replay.failures.length);
  seek(0);
  document.body.dataset.seed = byId("seed").value;
}

const unpackOnce = (replay) => (replay.times instanceof Float64Array ? replay : unpack(replay));

function confusionTable(confusion) {
  const names = Object.keys(confusion);
  const cell = (label, name) => element("td", { className: label === name ? "hit" : "" }, String(confusion[label][name]));
  const rows = names.map((label) => element("tr", {}, element("th", {}, label), ...names.map((name) => cell(label, name))));
  const heading = element("tr", {}, ...[`${data.teacher} ↓`, ...names].map((name) => element("th", {}, name)));
  return element("div", { className: "wide" }, element("table", {}, heading, ...rows));
}

function showResults() {
  const chart = (markup) => new DOMParser().parseFromString(markup, "image/svg+xml").documentElement;
  const add = (title, content) => byId("results").append(element("figure", {}, element("h3", {}, title), content));
  if (data.scores) add("Every game, with the mean and its 95% interval", chart(data.scores));
  for (const { name, curve } of data.players) if (curve) add(`How ${name} learnt`, chart(curve));
  for (const { name, confusion } of data.players) if (confusion) add(`${name} against the ${data.teacher}`, confusionTable(confusion));
}

function turn(select, by, wrap) {
  const index = select.selectedIndex + by;
  select.selectedIndex = wrap ? index % select.length : Math.min(Math.max(index, 0), select.length - 1);
  select.onchange?.();
}

const actions = { play: toggle, previous: () => step(-1), next: () => step(1), failure: nextFailure, disagreement: nextDisagreement };
const keys = {
  " ": toggle,
  arrowleft: actions.previous,
  arrowright: actions.next,
  d: nextFailure,
  n: nextDisagreement,
  "+": () => turn(byId("speed"), 1),
  "=": () => turn(byId("speed"), 1),
  "-": () => turn(byId("speed"), -1),
  s: () => data.seeds.length && turn(byId("seed"), 1, true),
  p: () => panels[(panels.indexOf(followed()) + 1) % panels.length].part("[type=radio]").click(),
};

byId("summary").textContent = data.summary;
document.querySelector(".teacher").textContent = data.teacher;
byId("seed").append(...data.seeds.map((seed) => element("option", {}, String(seed))));
byId("seed-label").hidden = !data.seeds.length;
panels[0].part("[type=radio]").checked = true;
showResults();
await openSeed();

for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
byId("seed").onchange = openSeed;
byId("scrub").oninput = ({ target }) => seek(target.value);
document.onkeydown = (event) => {
  const action = keys[event.key.toLowerCase()];
  const taken = event.target.closest(".why") || (event.key === " " && event.target.closest("button, select"));
  if (!action || taken || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
};
onresize = matchMedia("(prefers-color-scheme: dark)").onchange = () => {
  for (const panel of panels) panel.open(panel.replay);
  draw(false);
};
