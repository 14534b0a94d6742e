// A recorded game: stepping through its decisions and its mistakes.

import { drawGraph } from "./graph.js";
import { byId, follow, make, onKey, showLog } from "./parts.js";
import { pieceFor, showHints, showScene } from "./table.js";

const LISTED_MISTAKES = 200;

let game = null;
let graph = { points: [], mistakes: [], unit: "" };
let step = 0;

const chosenMistakes = () => graph.mistakes.filter((one) => ["", String(one.seat)].includes(byId("whose").value));

function drawMistake(one) {
  const words = [make("b", {}, one.figure), ` step ${one.step + 1}, player ${one.seat}`, make("small", {}, `${one.played}; best: ${one.best}`)];
  const button = make("button", { id: `mistake-${one.step}` }, ...words);
  button.addEventListener("click", () => goTo(one.step));
  return make("li", {}, button);
}

function drawMistakes() {
  const [mistakes, focused] = [chosenMistakes(), document.activeElement.id];
  const none = graph.pending ? "None so far." : "None was found.";
  byId("errors").hidden = !graph.points.length;
  byId("error-list").replaceChildren(...(mistakes.length ? mistakes.slice(0, LISTED_MISTAKES).map(drawMistake) : [make("li", {}, none)]));
  byId("next-mistake").disabled = byId("last-mistake").disabled = !mistakes.length;
  if (focused) byId(focused)?.focus({ preventScroll: true });
  drawPlace();
}

function drawPlace() {
  for (const button of byId("error-list").querySelectorAll("button")) button.ariaCurrent = String(button.id === `mistake-${step}`);
  drawGraph(graph, game.names, chosenMistakes(), step, goTo);
}

function showStep(answer) {
  showScene(answer.scene, null, answer.action);
  showHints(answer.hints);
  showLog(answer.log);
  const actions = { Played: answer.action, Best: answer.best };
  const pair = ([name, words]) => make("div", {}, make("dt", {}, name), make("dd", {}, ...pieceFor(actions[name]), words));
  byId("verdict").replaceChildren(...Object.entries(answer.verdict).map(pair));
}

function goTo(number) {
  const wanted = (step = Math.max(0, Math.min(number, game.steps - 1)));
  byId("slider").value = wanted;
  history.replaceState(null, "", `#${wanted + 1}`); // so that a reload stays here
  drawPlace();
  return follow("step", { number: wanted }, showStep, () => step === wanted);
}

// Forwards with 1 and backwards with -1. Past the last one, it starts again.
function goToMistake(direction) {
  const steps = chosenMistakes().map((one) => one.step).sort((a, b) => direction * (a - b));
  goTo(steps.find((number) => direction * (number - step) > 0) ?? steps[0]);
}

export function startReplay(first) {
  game = first;
  byId("study").hidden = false;
  byId("slider").max = game.steps - 1;
  byId("whose").append(make("option", { value: "" }, "anyone"), ...game.names.map((name, seat) => make("option", { value: seat }, name)));
  byId("whose").addEventListener("change", drawMistakes);
  byId("slider").addEventListener("input", (event) => goTo(Number(event.target.value)));
  byId("back").addEventListener("click", () => goTo(step - 1));
  byId("forward").addEventListener("click", () => goTo(step + 1));
  byId("last-mistake").addEventListener("click", () => goToMistake(-1));
  byId("next-mistake").addEventListener("click", () => goToMistake(1));
  window.addEventListener("resize", drawPlace);
  onKey("ArrowLeft", "back");
  onKey("ArrowRight", "forward");
  onKey("b", "last-mistake");
  onKey("m", "next-mistake");
  goTo((parseInt(location.hash.slice(1)) || 1) - 1);
  return follow("graph", {}, (answer) => {
    graph = answer;
    byId("judging").textContent = answer.pending ?? "";
    drawMistakes();
  });
}
