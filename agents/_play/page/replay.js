// A recorded game: stepping through its decisions and its mistakes.

import { drawGraph } from "./graph.js";
import { onKey } from "./input.js";
import { byId, make, setText, showLog, update } from "./parts.js";
import { follow, onRetry } from "./server.js";
import { pieceImage, showHints, showScene } from "./table.js";

const LISTED_MISTAKES = 200;
const [FORWARDS, BACKWARDS] = [1, -1];

let game = null;
let graph = { points: [], mistakes: [], unit: "", note: "" };
let step = 0;
let drawnStep = null; // the one whose scene is on the table
let scrolledTo = null; // the mistake that the list was last scrolled to

function chosenMistakes() {
  const seat = byId("whose").value;
  return graph.mistakes.filter((mistake) => seat === "" || mistake.seat === Number(seat));
}

// The address has the step and the list's filter, so that a reload keeps them.
function writeAddress() {
  const place = new URLSearchParams({ step: step + 1 });
  if (byId("whose").value) place.set("seat", byId("whose").value);
  history.replaceState(null, "", `#${place}`);
}

function readAddress() {
  const place = new URLSearchParams(location.hash.slice(1));
  if (Object.keys(game.names).includes(place.get("seat"))) byId("whose").value = place.get("seat");
  return (parseInt(place.get("step")) || 1) - 1;
}

function drawMistake(mistake) {
  const button = make(
    "button",
    { "aria-current": mistake.step === step, onclick: () => goToMistake(mistake.step) },
    make("b", {}, mistake.figure),
    ` step ${mistake.step + 1}, player ${mistake.seat}`,
    make("small", {}, `${mistake.played}; best: ${mistake.best}`),
  );
  return make("li", { id: `mistake-${mistake.step}` }, button);
}

// Only the list scrolls, and only once for each step, so that a person can still scroll it themselves.
function scrollToCurrentMistake() {
  const current = byId(`mistake-${step}`);
  if (current && current !== scrolledTo) {
    const list = byId("error-list");
    const topAtTop = current.offsetTop;
    const bottomAtBottom = current.offsetTop + current.offsetHeight - list.clientHeight;
    list.scrollTop = Math.min(Math.max(list.scrollTop, bottomAtBottom), topAtTop);
  }
  scrolledTo = current;
}

function mistakesNote(count) {
  if (!count) return graph.pending ? "None so far." : "None was found.";
  if (count <= LISTED_MISTAKES) return "";
  return `Listed: the ${LISTED_MISTAKES} costliest of ${count.toLocaleString("en")}. Next mistake visits them all.`;
}

function drawCourse() {
  const mistakes = chosenMistakes();
  const listed = mistakes.filter((mistake, rank) => rank < LISTED_MISTAKES || mistake.step === step);
  byId("errors").hidden = !graph.points.length;
  update(byId("error-list"), listed.map(drawMistake));
  setText("error-note", mistakesNote(mistakes.length));
  scrollToCurrentMistake();
  byId("next-mistake").disabled = !mistakes.length;
  byId("last-mistake").disabled = !mistakes.length;
  setText("graph-note", graph.note);
  drawGraph(graph, game.names, mistakes, step, goTo);
}

function showStep(answer) {
  if (drawnStep !== step) showScene(answer.scene, { played: answer.action });
  drawnStep = step;
  showHints(answer.hints);
  showLog(answer.log);
  const actions = { Played: answer.action, Best: answer.best };
  const entries = Object.entries(answer.verdict).map(([name, words]) => {
    const value = make("dd", {}, pieceImage(actions[name]) ?? "", words);
    return make("div", {}, make("dt", {}, name), value);
  });
  update(byId("verdict"), entries);
}

async function goTo(number) {
  const wanted = Math.max(0, Math.min(number, game.steps - 1));
  step = wanted;
  byId("slider").value = step;
  writeAddress();
  drawCourse();
  await follow("step", { number: wanted }, showStep, () => step === wanted);
}

async function goToMistake(number) {
  await goTo(number);
  if (step === number) byId("verdict").scrollIntoView({ block: "nearest" });
}

// Past the last mistake, it starts again. Its buttons are disabled while there is none.
function goToNextMistake(direction) {
  const steps = chosenMistakes().map((mistake) => mistake.step);
  steps.sort((a, b) => direction * (a - b));
  goToMistake(steps.find((number) => direction * (number - step) > 0) ?? steps[0]);
}

function load(number) {
  goTo(number);
  follow("graph", {}, (answer) => {
    graph = answer;
    drawCourse();
  });
}

export function startReplay(first) {
  game = first;
  byId("study").hidden = false;
  byId("slider").max = game.steps - 1;
  const seats = game.names.map((name, seat) => make("option", { value: seat }, name));
  byId("whose").append(make("option", { value: "" }, "anyone"), ...seats);
  byId("whose").onchange = () => {
    writeAddress();
    drawCourse();
  };
  byId("slider").oninput = (event) => goTo(Number(event.target.value));
  byId("back").onclick = () => goTo(step - 1);
  byId("forward").onclick = () => goTo(step + 1);
  byId("last-mistake").onclick = () => goToNextMistake(BACKWARDS);
  byId("next-mistake").onclick = () => goToNextMistake(FORWARDS);
  window.addEventListener("resize", drawCourse);
  onKey("ArrowLeft", "back");
  onKey("ArrowRight", "forward");
  onKey("b", "last-mistake");
  onKey("m", "next-mistake");
  onRetry(() => load(step));
  load(readAddress());
}
