// A game in progress: sending moves, showing the opponents' turns, hints, and the end.

import { isFirstClick, onKey } from "./input.js";
import { byId, make, setText, showLog, sleep, update } from "./parts.js";
import { ask, follow, onRetry, order, say } from "./server.js";
import { focusFirstMove, showHints, showScene } from "./table.js";

const MOVE_MILLISECONDS = 1100;
const SETBACK_MILLISECONDS = 3000;
const THINKING_MILLISECONDS = 100;
const SECOND_CLICK_MILLISECONDS = 500;
const NO_SCENE = { prompt: "", explanation: "", pictures: [], piece: null, tracks: [], trays: [], buttons: [] };

let state = null;
let isBusy = false; // from a move until the next one is wanted
let isSkipping = false; // until the next move
let endFrame = () => {};

const wantsHints = () => byId("hint").ariaPressed === "true";

async function send(name, fields = {}) {
  if (isBusy) return;
  isBusy = true;
  isSkipping = false;
  say("");
  const answer = await order(name, { moment: state.moment, ...fields });
  isBusy = false;
  if (answer?.outOfDate) {
    if (!answer.wasResent) say("The game had moved on, so nothing was played. This is where it stands now.");
    await catchUp();
  } else if (answer) {
    await show(answer);
  }
}

async function catchUp() {
  if (isBusy) return;
  isBusy = true;
  const now = await ask("state");
  isBusy = false;
  if (now) await show(now);
}

function showNews(words, isSetback = false) {
  setText("news", words);
  byId("news").classList.toggle("setback", isSetback);
}

function onFirstClick(buttonId, act) {
  byId(buttonId).onclick = (event) => {
    if (isFirstClick(event)) act();
  };
}

// A button that appears after a move comes alive late, so that a second click on that move cannot press it.
async function enableLate(button) {
  button.disabled = true;
  await sleep(SECOND_CLICK_MILLISECONDS);
  button.disabled = false;
}

// Waits for a press of one button.
async function pause(words, buttonWords) {
  setText("pause-words", words);
  setText("go-on", buttonWords);
  byId("pause").hidden = false;
  byId("pause").scrollIntoView({ block: "nearest" });
  await enableLate(byId("go-on"));
  byId("go-on").focus();
  await new Promise((resolve) => onFirstClick("go-on", resolve));
  byId("pause").hidden = true;
}

async function playFrames(frames) {
  for (const frame of frames) {
    if (isSkipping) return;
    showScene(frame.scene);
    showLog(frame.log);
    showNews(frame.log.at(-1), frame.is_setback);
    byId("skip").hidden = false;
    await new Promise((resolve) => {
      endFrame = resolve;
      setTimeout(resolve, frame.is_setback ? SETBACK_MILLISECONDS : MOVE_MILLISECONDS);
    });
  }
}

async function updateHints() {
  const moment = state.moment;
  const isWanted = () => wantsHints() && state.moment === moment && !isBusy && !state.result && !state.failure;
  const showAnswer = (hints) => (hints.outOfDate ? catchUp() : showHints(hints));
  showHints(null);
  await follow("hints", { moment }, showAnswer, isWanted);
}

function drawMistake({ played, best, loss, where }) {
  const moves = make("b", {}, `Played ${played}; best was ${best}.`);
  return make("li", {}, moves, ` It cost ${loss}.`, make("small", {}, where));
}

function showReview(review) {
  if (review.outOfDate) return;
  setText("review-title", review.title);
  update(byId("mistakes"), review.mistakes.map(drawMistake));
  if (byId("record").hidden) {
    byId("record").href = URL.createObjectURL(new Blob([review.record], { type: "application/json" }));
    byId("record").hidden = false;
  }
}

async function showEnding() {
  const moment = state.moment;
  setText("result", state.result);
  setText("review-title", "Judging your moves…");
  update(byId("mistakes"), []);
  byId("record").hidden = true;
  byId("ending").hidden = false;
  byId("result").focus();
  enableLate(byId("new-game"));
  await follow("review", { moment }, showReview, () => state.moment === moment);
}

async function showInterval() {
  showScene(state.interval);
  await pause("The boards are cleared for the next game, and the points stay.", "Next game");
  isBusy = false;
  await send("go-on");
}

async function showThinking() {
  showScene(state.scene);
  showNews(`${state.thinking} is thinking…`);
  await sleep(THINKING_MILLISECONDS);
  isBusy = false;
  await catchUp();
}

async function handOver(name) {
  showScene({ ...NO_SCENE, headline: `Over to ${name}` });
  await pause("Placements stay secret until the round ends, so the others should look away.", `I am ${name}`);
}

async function show(next) {
  state = next;
  isBusy = true;
  byId("ending").hidden = true;
  await playFrames(state.frames);
  showLog(state.log);
  if (state.thinking && !state.interval) return showThinking();

  byId("skip").hidden = true;
  showNews(state.setback || state.latest_move, Boolean(state.setback));
  if (state.interval) return showInterval();
  if (state.hand_over) await handOver(state.hand_over);

  isBusy = false;
  if (state.failure) {
    showScene(state.scene);
    say(`${state.failure}. All moves before this have been played.`, { mayRetry: true });
  } else if (state.result) {
    showScene(state.scene);
    await showEnding();
  } else {
    showScene(state.scene, { onMove: (action) => send("move", { action }) });
    focusFirstMove();
    await updateHints();
  }
}

function toggleHints() {
  byId("hint").ariaPressed = String(!wantsHints());
  sessionStorage.setItem("hints", byId("hint").ariaPressed);
  updateHints();
}

function skip() {
  isSkipping = true;
  endFrame();
}

export function startPlay(first) {
  document.body.classList.add("playing");
  byId("hint").hidden = false;
  byId("hint").ariaPressed = sessionStorage.getItem("hints") ?? "false";
  byId("hint").onclick = toggleHints;
  byId("skip").onclick = skip;
  onFirstClick("new-game", () => send("new"));
  onKey("h", "hint");
  onKey("s", "skip");
  onRetry(catchUp);
  show(first);
}
