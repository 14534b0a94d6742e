// A game in progress: sending moves, showing the opponents' turns, hints, and the end.

import { ask, byId, make, onKey, say, showLog } from "./parts.js";
import { focusFirstMove, showHints, showScene } from "./table.js";

const FRAME_MILLISECONDS = 1100;

let state = null;
let isBusy = false; // from a move until the next one is wanted
let skip = null;

async function order(name, fields = {}) {
  if (isBusy) return;
  isBusy = true;
  say("");
  let answer = await ask(name, { moment: state.moment, ...fields }, true);
  if (answer?.outOfDate) answer = await ask("state");
  isBusy = false;
  if (answer) await show(answer);
}

async function playFrames(frames) {
  const skipped = new Promise((resolve) => (skip = () => resolve(true)));
  byId("skip").hidden = !frames.length;
  for (const frame of frames) {
    showScene(frame.scene);
    showLog(frame.log);
    byId("prompt").textContent = frame.log.at(-1);
    if (await Promise.race([skipped, new Promise((resolve) => setTimeout(resolve, FRAME_MILLISECONDS))])) break;
  }
  byId("skip").hidden = true;
}

async function updateHints() {
  const moment = state.moment;
  const isWanted = () => byId("hint").ariaPressed === "true" && state.moment === moment;
  if (!isWanted()) return showHints(null);
  const hints = await ask("hints", { moment });
  if (!isWanted() || isBusy) return;
  if (!hints?.outOfDate) return showHints(hints);
  const now = await ask("state");
  if (now) await show(now);
}

async function showEnding() {
  byId("result").textContent = state.result;
  byId("review-title").textContent = "Looking for mistakes…";
  byId("mistakes").replaceChildren();
  byId("record").hidden = true;
  byId("result").focus();
  const review = await ask("review", { moment: state.moment });
  if (!review || review.outOfDate) return;
  const line = (one) => [make("b", {}, `Played ${one.played}; best was ${one.best}.`), ` It cost ${one.loss}.`];
  byId("review-title").textContent = review.title;
  byId("mistakes").replaceChildren(...review.mistakes.map((one) => make("li", {}, ...line(one), make("small", {}, one.where))));
  byId("record").href = URL.createObjectURL(new Blob([review.record], { type: "application/json" }));
  byId("record").hidden = false;
}

async function show(next) {
  [state, isBusy] = [next, true];
  byId("hint").hidden = byId("ending").hidden = true;
  await playFrames(state.frames);
  isBusy = false;
  const isOver = state.result !== null;
  showScene(state.scene, isOver ? null : (action) => order("move", { action }));
  showLog(state.log);
  [byId("hint").hidden, byId("ending").hidden] = [isOver, !isOver];
  if (isOver) return showEnding();
  focusFirstMove();
  await updateHints();
}

export function startPlay(first) {
  byId("you").textContent = first.you;
  byId("skip").addEventListener("click", () => skip());
  byId("new-game").addEventListener("click", () => order("new"));
  byId("hint").addEventListener("click", () => {
    byId("hint").ariaPressed = String(byId("hint").ariaPressed !== "true");
    updateHints();
  });
  onKey("h", "hint");
  onKey("s", "skip");
  return show(first);
}
