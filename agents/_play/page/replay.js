// A recorded game: the graph of its values, and stepping through its decisions.

import { ask, byId, make, onKey, showLog } from "./parts.js";
import { showHints, showScene } from "./table.js";

const [HEIGHT, LEFT, MARGIN, BELOW] = [170, 48, 12, 24];

let game = null;
let step = 0;

function drawGraph() {
  const { points, names, unit } = game.graph;
  if (!points.length) return;
  const width = byId("graph").clientWidth;
  const values = points.map((point) => point.value);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const x = (number) => LEFT + (number / (game.steps - 1)) * (width - LEFT - MARGIN);
  const y = (value) => MARGIN + (high > low ? (high - value) / (high - low) : 0.5) * (HEIGHT - MARGIN - BELOW);
  const svg = make("svg", { width, height: HEIGHT, role: "img", "aria-label": `Over the game: ${unit}` });

  for (const value of [low, (low + high) / 2, high]) {
    svg.append(make("line", { class: "rule", x1: LEFT, x2: width - MARGIN, y1: y(value), y2: y(value) }));
    svg.append(make("text", { x: LEFT - 6, y: y(value) + 4, "text-anchor": "end" }, value.toFixed(2)));
  }
  svg.append(make("line", { class: "now", x1: x(step), x2: x(step), y1: 0, y2: HEIGHT - BELOW }));
  const anchor = step < game.steps / 4 ? "start" : step > 0.75 * game.steps ? "end" : "middle";
  svg.append(make("text", { x: x(step), y: HEIGHT - 6, "text-anchor": anchor }, `step ${step + 1} of ${game.steps}`));
  names.forEach((_, seat) => {
    const own = points.filter((point) => point.seat === seat);
    svg.append(make("polyline", { class: `seat-${seat}`, points: own.map((one) => `${x(one.step)},${y(one.value)}`).join(" ") }));
  });
  const worst = Math.max(...points.map((point) => point.loss));
  for (const point of points.filter((one) => one.loss)) {
    svg.append(make("circle", { cx: x(point.step), cy: y(point.value), r: 2 + 5 * Math.sqrt(point.loss / worst) }));
  }
  svg.addEventListener("click", (event) => {
    const share = (event.clientX - svg.getBoundingClientRect().left - LEFT) / (width - LEFT - MARGIN);
    goTo(Math.round(share * (game.steps - 1)));
  });

  const key = (drawing, words) => make("span", {}, make("svg", { width: 28, height: 12 }, drawing), words);
  const legend = names.map((name, seat) => key(make("polyline", { class: `seat-${seat}`, points: "0,6 24,6" }), name));
  legend.push(key(make("circle", { cx: 16, cy: 6, r: 5 }), "a mistake, by its loss"));
  byId("graph").replaceChildren(make("h3", {}, unit), svg, make("div", { class: "row legend" }, ...legend));
}

async function goTo(number) {
  const wanted = (step = Math.max(0, Math.min(number, game.steps - 1)));
  byId("slider").value = wanted;
  history.replaceState(null, "", `#${wanted + 1}`); // so that a reload stays here
  drawGraph();
  const answer = await ask("step", { number: wanted });
  if (!answer || step !== wanted) return;
  showScene(answer.scene, null, answer.action);
  showHints(answer.hints);
  showLog(answer.log);
  const pair = ([name, words]) => make("div", {}, make("dt", {}, name), make("dd", {}, words));
  byId("verdict").replaceChildren(...Object.entries(answer.verdict).map(pair));
}

export function startReplay(first) {
  game = first;
  const mistakes = game.graph.points.filter((point) => point.loss).map((point) => point.step);
  byId("study").hidden = false;
  byId("slider").max = game.steps - 1;
  byId("next-mistake").hidden = !mistakes.length;
  byId("slider").addEventListener("input", (event) => goTo(Number(event.target.value)));
  byId("back").addEventListener("click", () => goTo(step - 1));
  byId("forward").addEventListener("click", () => goTo(step + 1));
  byId("next-mistake").addEventListener("click", () => goTo(mistakes.find((number) => number > step) ?? mistakes[0]));
  window.addEventListener("resize", drawGraph);
  onKey("ArrowLeft", "back");
  onKey("ArrowRight", "forward");
  onKey("m", "next-mistake");
  return goTo((parseInt(location.hash.slice(1)) || 1) - 1);
}
