// Draws a scene, as scenes.py describes it, and turns clicks and keys into the action that the scene gives for them.

import { byId, make, onKey, percent } from "./parts.js";

const LISTED_HINTS = 6;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

let scene = null;
let play = null; // what a chosen action is given to; null while no move is wanted
let played = null; // in a replay, the action that was taken
let hints = null;
let turn = 0; // of the piece
let picked = 0; // the set of things that are picked

const hintFor = (action) => hints?.moves.find((move) => move.action === action);
const allSpots = () => scene.pictures.flatMap((picture) => picture.spots);
const showsMoves = () => play !== null || played !== null;

export function showScene(next, onMove = null, action = null) {
  [scene, play, played, hints, turn, picked] = [next, onMove, action, null, 0, 0];
  if (played !== null) prepare(played);
  draw();
}

export function showHints(next) {
  hints = next;
  draw();
}

// Turns the piece, or picks the things, as an action needs them.
function prepare(action) {
  turn = allSpots().find((spot) => spot.actions.includes(action))?.actions.indexOf(action) ?? 0;
  picked = scene.buttons.find((button) => button.action === action)?.needs ?? 0;
}

// The second click of a double click, or a key that is held down, would land on the next position's button.
function moveButton(id, action, label, ...children) {
  const hint = hintFor(action);
  const marks = [hint?.is_best && "best", action === played && "played"].filter(Boolean);
  const button = make("button", { id, class: ["move", ...marks].join(" ") }, ...children);
  button.setAttribute("aria-label", [label, hint?.value, ...marks].filter(Boolean).join(", "));
  if (hint) button.append(make("span", { class: "value" }, hint.value + (hint.is_best ? " ★" : "")));
  button.addEventListener("click", (event) => event.detail <= 1 && play?.(action));
  button.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
  return button;
}

function drawSpot(spot) {
  const preview = make("img", { src: scene.piece.images[turn], alt: "" });
  const button = moveButton(`spot-${spot.name}`, spot.actions[turn], `${spot.name}, turn ${turn}`, preview);
  const [left, top, width, height] = spot.box.map(percent);
  Object.assign(button.style, { left, top, width, height });
  button.classList.add("spot");
  if (play) button.addEventListener("keydown", (event) => stepFrom(spot, event));
  return button;
}

// An arrow key goes to the nearest spot in its direction, and prefers one in line.
function stepFrom(spot, event) {
  if (!(event.key in ARROWS)) return;
  event.preventDefault();
  const [east, south] = ARROWS[event.key];
  const distance = (other) => {
    const [x, y] = [other.box[0] - spot.box[0], other.box[1] - spot.box[1]];
    const ahead = x * east + y * south;
    return ahead > 0 ? ahead + 100 * Math.abs(x * south + y * east) : Infinity;
  };
  const [nearest] = allSpots().filter((other) => distance(other) < Infinity).sort((a, b) => distance(a) - distance(b));
  if (nearest) byId(`spot-${nearest.name}`).focus();
}

function drawPicture(picture) {
  const spots = showsMoves() ? picture.spots.map(drawSpot) : [];
  const frame = make("div", { class: "frame" }, make("img", { src: picture.image, alt: picture.words }), ...spots);
  return make("figure", {}, make("figcaption", {}, picture.title), frame);
}

function drawPiece(piece) {
  const button = make("button", { id: "turn", "aria-keyshortcuts": "R" }, "Turn ", make("kbd", {}, "R"));
  button.addEventListener("click", () => {
    turn = (turn + 1) % piece.images.length;
    draw();
  });
  return [make("img", { src: piece.images[turn], alt: `${piece.title}: ${piece.words[turn]}` }), button];
}

function drawTrack(track) {
  const [hoped, done] = [make("span", { class: "hoped" }), make("span", { class: "done" })];
  [hoped.style.width, done.style.width] = [percent(track.hoped), percent(track.done)];
  const words = [make("b", {}, (track.is_moving ? "▶ " : "") + track.title), make("span", {}, track.words)];
  return make("div", { class: track.is_moving ? "track moving" : "track" }, ...words, make("div", {}, hoped, done));
}

function drawThing(thing, number) {
  const parts = [make("img", { src: thing.image, alt: "" }), thing.name];
  if (!thing.bit || !showsMoves()) return make("span", { class: thing.is_taken ? "thing taken" : "thing" }, ...parts);
  const button = make("button", { id: `thing-${number}`, class: "thing", "aria-pressed": !!(picked & thing.bit) }, ...parts);
  button.addEventListener("click", () => {
    picked ^= thing.bit;
    draw();
  });
  return button;
}

function drawHint(move) {
  const value = make("b", {}, move.value + (move.is_best ? " ★" : ""));
  const button = make("button", { id: `hint-${move.action}` }, value, ` ${move.words}`);
  button.addEventListener("click", () => {
    prepare(move.action);
    draw();
    const spot = allSpots().find((one) => one.actions.includes(move.action));
    byId(spot ? `spot-${spot.name}` : `move-${move.action}`)?.focus({ focusVisible: true });
  });
  return make("li", {}, button);
}

function draw() {
  const focused = document.activeElement.id;
  const offered = showsMoves() ? scene.buttons.filter((one) => one.needs === null || one.needs === picked) : [];
  const tray = (one) => make("div", { class: "tray" }, make("h3", {}, one.title), ...one.things.map(drawThing));
  byId("headline").textContent = scene.headline;
  byId("prompt").textContent = play ? scene.prompt : "";
  byId("tracks").replaceChildren(...scene.tracks.map(drawTrack));
  byId("trays").replaceChildren(...scene.trays.map(tray));
  byId("piece").replaceChildren(...(scene.piece && showsMoves() ? drawPiece(scene.piece) : []));
  byId("moves").replaceChildren(...offered.map((one) => moveButton(`move-${one.action}`, one.action, one.words, one.words)));
  byId("pictures").replaceChildren(...scene.pictures.map(drawPicture));
  byId("advice").hidden = !hints;
  byId("unit").textContent = hints?.unit ?? "";
  const ranking = hints?.moves.filter((move) => !move.is_repeat).slice(0, LISTED_HINTS) ?? [];
  byId("ranking").replaceChildren(...ranking.map(drawHint));
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

export function focusFirstMove() {
  document.querySelector("button.thing, button.move")?.focus({ preventScroll: true });
}

onKey("r", "turn");
