// Wires the page together: one clock, its controls, and the players that follow it.

import { readAddress, writeAddress } from "address.js";
import { Clock } from "clock.js";
import { Controls } from "controls.js";
import { byId } from "dom.js";
import { listenToKeys } from "keys.js";
import { showLegend } from "legend.js";
import { Player } from "player.js";
import { showResults } from "results.js";

const about = JSON.parse(byId("data").textContent);
const clock = new Clock(draw);
const players = about.players.map((data) => new Player(data, about, clock, draw));
const followed = () => players.find((player) => player.card.radio.checked);
const controls = new Controls(
  about,
  clock,
  () => followed().replay,
  ({ target }) => openSeed(target.selectedIndex, 0),
);
let latestOpening = 0;
let drawnWidths = "";

function draw() {
  if (!followed().replay) return;
  for (const player of players) player.draw();
  controls.draw();
  writeAddress(document.body.dataset.seed, followed().name, clock);
}

const boardWidths = () => players.map((player) => player.card.widths()).join();

function resize() {
  drawnWidths = boardWidths();
  for (const player of players) player.resize();
}

async function openSeed(index, time) {
  const opening = ++latestOpening;
  const replays = await Promise.all(players.map((player) => player.load(index)));
  if (opening !== latestOpening) return;
  clock.end = Math.max(...replays.map((replay) => replay.end));
  clock.rate = replays[0].rate;
  players.forEach((player, number) => player.open(replays[number]));
  byId("seed").selectedIndex = index;
  document.body.dataset.seed = about.seeds[index] ?? "";
  resize();
  clock.seek(time);
}

function openAddress() {
  const { seedIndex, playerIndex, time } = readAddress(
    about.seeds,
    players.map((player) => player.name),
  );
  players[playerIndex].card.radio.checked = true;
  return openSeed(seedIndex, time);
}

function redraw() {
  resize();
  draw();
}

function redrawIfResized() {
  if (boardWidths() !== drawnWidths) redraw();
}

Object.assign(document.body.dataset, { players: players.length, boards: Boolean(about.drawing), table: about.isTable });
byId("cards").append(...players.map((player) => player.card.root));
byId("decisions").append(...players.map((player) => player.panel.root));
showLegend(about);
showResults(about);
await openAddress();

listenToKeys();
addEventListener("hashchange", openAddress);
new ResizeObserver(() => requestAnimationFrame(redrawIfResized)).observe(byId("cards"));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
document.body.ariaBusy = "false";
