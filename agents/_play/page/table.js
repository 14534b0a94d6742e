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
let clicks = new Map(); // for each kind of thing: see `pick`
let usesKeys = false; // whether the last input was a key

const hintFor = (action) => hints?.moves?.find((move) => move.action === action);
const allSpots = () => scene.pictures.flatMap((picture) => picture.spots);
const showsMoves = () => play !== null || played !== null;

export function showScene(next, onMove = null, action = null) {
  [scene, play, played, hints, turn, picked, clicks] = [next, onMove, action, null, 0, 0, new Map()];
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
  clicks.clear();
}

// The piece as an action would place it, in a list of one; or of none, if the action places nothing.
export function pieceFor(action) {
  const spot = allSpots().find((one) => one.actions.includes(action));
  return spot ? [make("img", { src: scene.piece.images[spot.actions.indexOf(action)], alt: "" })] : [];
}

// One click picks all things of a kind. A person may well click each of them, and means the same: so the first click on
// each of the others changes nothing. Whoever picked them that way may also unpick them that way.
function pick(thing, number) {
  const earlier = clicks.get(thing.bit);
  if (earlier?.expectsMore && !earlier.numbers.has(number)) return earlier.numbers.add(number);
  picked ^= thing.bit;
  clicks.set(thing.bit, { numbers: new Set([number]), expectsMore: !!(picked & thing.bit) || earlier?.numbers.size > 1 });
}

const valueOf = (hint, kind) => make("span", { class: `value ${kind}` }, hint.value + (hint.is_best ? " ★" : ""));

// The second click of a double click, or a key that is held down, would land on the next position's button.
function moveButton(id, action, label, hint, isPlayed) {
  const marks = [hint?.is_best && "best", isPlayed && "played"].filter(Boolean);
  const button = make("button", { id, class: ["move", ...marks].join(" "), "aria-label": [label, ...marks].join(", ") });
  button.addEventListener("click", (event) => event.detail <= 1 && play?.(action));
  button.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
  return button;
}

function drawButton({ action, words, effect }) {
  const hint = hintFor(action);
  const button = moveButton(`move-${action}`, action, [words, effect, hint?.value].filter(Boolean).join(", "), hint, action === played);
  button.append(words, ...(hint ? [valueOf(hint, "")] : []), make("small", {}, effect));
  return button;
}

// With hints, a spot has a small picture of the piece in its best turn there, and that turn's value.
function drawSpot(spot) {
  const shownTurn = spot.actions.includes(played) ? spot.actions.indexOf(played) : turn;
  const [own, best] = [hintFor(spot.actions[shownTurn]), hints?.moves?.find((move) => spot.actions.includes(move.action))];
  const label = `${spot.name}, turn ${shownTurn}` + (best ? `, ${own.value}; best here is ${best.words}, ${best.value}` : "");
  const button = moveButton(`spot-${spot.name}`, spot.actions[turn], label, best, spot.actions.includes(played));
  button.append(make("img", { class: "preview", src: scene.piece.images[shownTurn], alt: "" }));
  if (best) {
    const [small] = pieceFor(best.action);
    small.className = "best-turn";
    button.append(small, valueOf(best, "best-value"), valueOf(own, "own-value"));
  }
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
    pick(thing, number);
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
  const main = document.querySelector("main");
  // New pictures have no height until they have loaded, and a page that shrinks would scroll the window.
  main.style.minHeight = `${Math.min(main.offsetHeight, scrollY + innerHeight - main.offsetTop)}px`;
  const offered = showsMoves() ? scene.buttons.filter((one) => one.needs === null || one.needs === picked) : [];
  const tray = (one) => make("div", { class: "tray" }, make("h3", {}, one.title), ...one.things.map(drawThing));
  byId("headline").textContent = scene.headline;
  byId("prompt").textContent = play ? scene.prompt : "";
  byId("tracks").replaceChildren(...scene.tracks.map(drawTrack));
  byId("trays").replaceChildren(...scene.trays.map(tray));
  byId("piece").replaceChildren(...(scene.piece && showsMoves() ? drawPiece(scene.piece) : []));
  byId("moves").replaceChildren(...offered.map(drawButton));
  byId("pictures").replaceChildren(...scene.pictures.map(drawPicture));
  byId("advice").hidden = !hints;
  byId("unit").textContent = hints?.pending ? "Working out the values…" : (hints?.unit ?? "");
  const ranking = hints?.moves?.filter((move) => !move.is_repeat).slice(0, LISTED_HINTS) ?? [];
  byId("ranking").replaceChildren(...ranking.map(drawHint));
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

// Only for a person at the keys, since a spot that has the focus shows the piece.
export function focusFirstMove() {
  if (usesKeys) document.querySelector("button.thing, button.move")?.focus({ preventScroll: true });
}

document.addEventListener("pointerdown", () => (usesKeys = false));
document.addEventListener("keydown", (event) => {
  usesKeys = true;
  if (play && event.key in ARROWS && scene.piece && !document.activeElement.matches(".spot") && !event.defaultPrevented) {
    event.preventDefault();
    focusFirstMove();
  }
});
onKey("r", "turn");
