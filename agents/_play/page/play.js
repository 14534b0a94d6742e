// A game in progress: sending moves, showing the opponents' turns, hints, and the end.

import { ask, byId, follow, make, onKey, say, showLog, sleep } from "./parts.js";
import { focusFirstMove, showHints, showScene } from "./table.js";

const FRAME_MILLISECONDS = { move: 1100, setback: 3000 };
const SECOND_CLICK_MILLISECONDS = 500;
const NO_SCENE = { headline: "", prompt: "", pictures: [], piece: null, tracks: [], trays: [], buttons: [] };

let state = null;
let isBusy = false; // from a move until the next one is wanted
let isSkipping = false; // until the next move
let wake = () => {};

async function order(name, fields = {}) {
  if (isBusy) return;
  isBusy = true;
  say("");
  let answer = await ask(name, { moment: state.moment, ...fields }, true);
  if (answer?.outOfDate) {
    say("The game had moved on, so nothing was played. This is where it stands now.");
    answer = await ask("state");
  }
  isBusy = false;
  if (answer) await show(answer);
}

// Waits for a press of one button. It comes alive late, so that a second click on the last move cannot press it.
async function pause(words, buttonWords) {
  const button = byId("go-on");
  [byId("pause-words").textContent, button.textContent] = [words, buttonWords];
  [byId("pause").hidden, button.disabled, byId("skip").hidden] = [false, true, true];
  byId("pause").scrollIntoView({ block: "nearest" });
  await sleep(SECOND_CLICK_MILLISECONDS);
  button.disabled = false;
  button.focus();
  await new Promise((resolve) => (button.onclick = resolve));
  byId("pause").hidden = true;
}

async function playFrames(frames) {
  for (const frame of frames) {
    if (isSkipping && frame.kind !== "interval") continue;
    showScene(frame.scene);
    showLog(frame.log);
    if (frame.kind === "interval") {
      await pause("The boards are cleared for the next game, and the points stay.", "Next game");
    } else {
      [byId("prompt").textContent, byId("skip").hidden] = [frame.log.at(-1), false];
      await Promise.race([new Promise((resolve) => (wake = resolve)), sleep(FRAME_MILLISECONDS[frame.kind])]);
    }
  }
}

async function updateHints() {
  const moment = state.moment;
  const isWanted = () => byId("hint").ariaPressed === "true" && state.moment === moment && !isBusy && !state.result;
  showHints(null);
  await follow("hints", { moment }, (hints) => (hints.outOfDate ? catchUp() : showHints(hints)), isWanted);
}

async function catchUp() {
  const now = await ask("state");
  if (now) await show(now);
}

function showReview(review) {
  if (review.outOfDate) return;
  const line = (one) => [make("b", {}, `Played ${one.played}; best was ${one.best}.`), ` It cost ${one.loss}.`];
  byId("review-title").textContent = review.title;
  byId("mistakes").replaceChildren(...review.mistakes.map((one) => make("li", {}, ...line(one), make("small", {}, one.where))));
  if (byId("record").hidden) byId("record").href = URL.createObjectURL(new Blob([review.record], { type: "application/json" }));
  byId("record").hidden = false;
}

async function showEnding() {
  const moment = state.moment;
  byId("result").textContent = state.result;
  byId("review-title").textContent = "Judging your moves…";
  byId("mistakes").replaceChildren();
  [byId("record").hidden, byId("ending").hidden] = [true, false];
  byId("result").focus();
  await follow("review", { moment }, showReview, () => state.moment === moment);
}

async function show(next) {
  [state, isBusy, isSkipping] = [next, true, false];
  [byId("ending").hidden, byId("setback").textContent] = [true, ""];
  await playFrames(state.frames);
  while (state.thinking) {
    showScene(state.scene);
    byId("prompt").textContent = `${state.thinking} is thinking…`;
    await sleep(100);
    const later = await ask("state");
    if (!later) return;
    state = later;
    await playFrames(state.frames);
  }
  byId("skip").hidden = true;
  if (state.hand_over) {
    showScene({ ...NO_SCENE, headline: `Over to ${state.hand_over}` });
    await pause("Placements stay secret until the round ends, so the others should look away.", `I am ${state.hand_over}`);
  }
  isBusy = false;
  showScene(state.scene, state.result ? null : (action) => order("move", { action }));
  showLog(state.log);
  byId("setback").textContent = state.setback;
  if (state.result) return showEnding();
  focusFirstMove();
  await updateHints();
}

export function startPlay(first) {
  document.body.classList.add("playing");
  byId("hint").hidden = false;
  byId("hint").ariaPressed = sessionStorage.getItem("hints") ?? "false";
  byId("hint").addEventListener("click", () => {
    byId("hint").ariaPressed = String(byId("hint").ariaPressed !== "true");
    sessionStorage.setItem("hints", byId("hint").ariaPressed);
    updateHints();
  });
  byId("skip").addEventListener("click", () => {
    isSkipping = true;
    wake();
  });
  byId("new-game").addEventListener("click", () => order("new"));
  onKey("h", "hint");
  onKey("s", "skip");
  return show(first);
}
