// Draws a scene, as scenes.py describes it, and turns clicks and keys into the action that the scene gives for them.

import { device, isFirstClick, onKey } from "./input.js";
import { byId, make, percent, setText, update } from "./parts.js";

const LISTED_HINTS = 6;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

let scene = null;
let play = null; // what a chosen action is given to; null while no move is wanted
let playedAction = null; // in a replay, the action that was taken
let hints = null;
let turn = 0; // of the piece
let turnedByTouch = false; // whether a finger has chosen that turn: see `picturedAction`
let triedSpot = null; // the name of a spot that shows the piece in full, since its hint was chosen
let picked = 0; // the set of things that are picked
let clicks = new Map(); // for each kind of thing: see `pick`

const hintFor = (action) => hints?.moves?.find((move) => move.action === action);
const bestHintAt = (spot) => hints?.moves?.find((move) => spot.actions.includes(move.action));
const allSpots = () => scene.pictures.flatMap((picture) => picture.spots);
const spotOf = (action) => allSpots().find((spot) => spot.actions.includes(action));
const showsMoves = () => play !== null || playedAction !== null;
const isTouch = () => device === "touch" || device === "pen";
const starred = (hint) => (hint.is_best ? `${hint.value} ★` : hint.value);

// The names whose values are true, as for a class attribute.
const namesIn = (flags) => Object.keys(flags).filter((name) => flags[name]);

export function showScene(next, { onMove = null, played = null } = {}) {
  scene = next;
  play = onMove;
  playedAction = played;
  hints = null;
  turnedByTouch = false;
  triedSpot = null;
  prepare(played);
  draw();
}

export function showHints(next) {
  hints = next;
  if (!hints) turnedByTouch = false; // so that hints always begin with the best turns
  if (scene) draw();
}

// Turns the piece, or picks the things, as an action needs them. Given null, it starts afresh.
function prepare(action) {
  turn = spotOf(action)?.actions.indexOf(action) ?? 0;
  picked = scene.buttons.find((button) => button.action === action)?.needs ?? 0;
  clicks = new Map();
}

// Shows an action on the table, without playing it.
function tryOut(action) {
  prepare(action);
  turnedByTouch = isTouch();
  triedSpot = spotOf(action)?.name ?? null;
  draw();
  byId(triedSpot ? `spot-${triedSpot}` : `move-${action}`)?.focus({ focusVisible: true });
}

// The piece as an action would place it, or null if the action places nothing.
export function pieceImage(action, attributes = {}) {
  const spot = spotOf(action);
  if (!spot) return null;
  return make("img", { ...attributes, src: scene.piece.images[spot.actions.indexOf(action)], alt: "" });
}

// A key that is held down would go on to press the next position's button.
function ignoreHeldEnter(event) {
  if (event.repeat && event.key === "Enter") event.preventDefault();
}

function drawButton({ action, words, effect }) {
  const hint = hintFor(action);
  const marks = namesIn({ best: hint?.is_best, played: action === playedAction });
  const attributes = {
    id: `move-${action}`,
    class: ["move", ...marks].join(" "),
    "aria-label": [words, effect, hint?.value, ...marks].filter(Boolean).join(", "),
    onclick: (event) => {
      if (play && isFirstClick(event)) play(action);
    },
    onkeydown: ignoreHeldEnter,
  };
  const value = hint ? make("span", { class: "value" }, starred(hint)) : "";
  return make("button", attributes, words, value, make("small", {}, effect));
}

// The placement in a spot's small picture, which a tap plays: with hints, the best one there.
// A finger cannot hover to see another, so once it has turned the piece, every spot pictures that turn.
function picturedAction(spot) {
  const best = bestHintAt(spot);
  const followsTurn = play && (turnedByTouch || spot.name === triedSpot);
  return best && !followsTurn ? best.action : spot.actions[turn];
}

// The placement that a spot shows in full: under the pointer or the focus, when tried out, or as it was played.
function previewedAction(spot) {
  const showsPlayed = spot.actions.includes(playedAction) && spot.name !== triedSpot;
  return showsPlayed ? playedAction : spot.actions[turn];
}

function clickSpot(spot, event) {
  if (!play) {
    tryOut(spot.name === triedSpot ? playedAction : picturedAction(spot));
  } else if (isFirstClick(event)) {
    play(isTouch() ? picturedAction(spot) : previewedAction(spot));
  }
}

function drawSpot(spot) {
  const previewed = previewedAction(spot);
  const previewHint = hintFor(previewed);
  const hint = hintFor(picturedAction(spot));
  const parts = [pieceImage(previewed, { class: "preview" })];
  let label = `${spot.name}, turn ${spot.actions.indexOf(previewed)}`;
  if (hint) {
    const best = bestHintAt(spot);
    label += `, ${previewHint.value}; best here is ${best.words}, ${best.value}`;
    parts.unshift(make("span", { class: "name" }, spot.name));
    parts.push(
      pieceImage(hint.action, { class: "hint-turn" }),
      make("span", { class: "value hint-value" }, starred(hint)),
      make("span", { class: "value preview-value" }, starred(previewHint)),
    );
  }
  const marks = namesIn({ best: hint?.is_best, played: spot.actions.includes(playedAction) });
  const looks = namesIn({
    hinted: hint,
    tried: spot.name === triedSpot,
    "has-better-turn": !play && hint && starred(hint) !== starred(previewHint),
  });
  const [left, top, width, height] = spot.box.map(percent);
  const attributes = {
    id: `spot-${spot.name}`,
    class: ["move", "spot", ...marks, ...looks].join(" "),
    style: `left: ${left}; top: ${top}; width: ${width}; height: ${height}`,
    "aria-label": [label, ...marks].join(", "),
    onclick: (event) => clickSpot(spot, event),
    onkeydown: (event) => {
      ignoreHeldEnter(event);
      if (play && event.key in ARROWS) stepFrom(spot, event);
    },
  };
  return make("button", attributes, ...parts);
}

// An arrow key goes to the nearest spot in its direction, and prefers one in line.
function stepFrom(spot, event) {
  event.preventDefault();
  const [east, south] = ARROWS[event.key];
  const distance = (other) => {
    const x = other.box[0] - spot.box[0];
    const y = other.box[1] - spot.box[1];
    const ahead = x * east + y * south;
    const aside = Math.abs(x * south + y * east);
    return ahead > 0 ? ahead + 100 * aside : Infinity;
  };
  const spotsAhead = allSpots().filter((other) => distance(other) < Infinity);
  const [nearest] = spotsAhead.sort((a, b) => distance(a) - distance(b));
  if (!nearest) return;
  triedSpot = null;
  draw();
  byId(`spot-${nearest.name}`).focus();
}

function drawPicture(picture) {
  const spots = showsMoves() ? picture.spots.map(drawSpot) : [];
  const frame = make("div", { class: "frame" }, make("img", { src: picture.image, alt: picture.words }), ...spots);
  return make("figure", {}, make("figcaption", {}, picture.title), frame);
}

function turnPiece() {
  turn = (turn + 1) % scene.piece.images.length;
  turnedByTouch = isTouch();
  draw();
}

function drawPiece(piece) {
  return [
    make("img", { src: piece.images[turn], alt: `${piece.title}: ${piece.words[turn]}` }),
    make("button", { id: "turn", "aria-keyshortcuts": "R", onclick: turnPiece }, "Turn ", make("kbd", {}, "R")),
  ];
}

function drawTrack(track) {
  const bar = (kind) => make("span", { class: kind, style: `width: ${percent(track[kind])}` });
  return make(
    "div",
    { class: track.is_moving ? "track moving" : "track" },
    make("b", {}, track.is_moving ? `▶ ${track.title}` : track.title),
    make("span", {}, track.words),
    make("div", {}, bar("hoped"), bar("done")),
  );
}

// One click picks all things of a kind. A person may well click each of them, and means the same: so the first click on
// each of the others changes nothing. Whoever picked them that way may also unpick them that way.
function pick(thing, number) {
  const earlier = clicks.get(thing.bit);
  if (earlier?.expectsMore && !earlier.numbers.has(number)) {
    earlier.numbers.add(number);
    return;
  }
  picked ^= thing.bit;
  const isPicked = Boolean(picked & thing.bit);
  const wasPickedOneByOne = earlier?.numbers.size > 1;
  clicks.set(thing.bit, { numbers: new Set([number]), expectsMore: isPicked || wasPickedOneByOne });
  draw();
}

function drawThing(thing, number) {
  const parts = [make("img", { src: thing.image, alt: "" }), thing.name];
  if (!thing.bit || !showsMoves()) return make("span", { class: thing.is_taken ? "thing taken" : "thing" }, ...parts);
  const attributes = {
    id: `thing-${number}`,
    class: "thing",
    "aria-pressed": Boolean(picked & thing.bit),
    onclick: () => pick(thing, number),
  };
  return make("button", attributes, ...parts);
}

function drawTray(tray) {
  return make("div", { class: "tray" }, make("h3", {}, tray.title), ...tray.things.map(drawThing));
}

function drawHint(hint) {
  const attributes = { id: `hint-${hint.action}`, onclick: () => tryOut(hint.action) };
  return make("li", {}, make("button", attributes, make("b", {}, starred(hint)), ` ${hint.words}`));
}

function draw() {
  // A page that shrinks would scroll the window.
  const main = document.querySelector("main");
  main.style.minHeight = `${Math.min(main.offsetHeight, scrollY + innerHeight - main.offsetTop)}px`;

  setText("headline", scene.headline);
  setText("prompt", play ? scene.prompt : "");
  setText("explanation", scene.explanation);
  update(byId("tracks"), scene.tracks.map(drawTrack));
  update(byId("trays"), scene.trays.map(drawTray));
  update(byId("piece"), scene.piece && showsMoves() ? drawPiece(scene.piece) : []);
  const offered = scene.buttons.filter((button) => button.needs === null || button.needs === picked);
  update(byId("moves"), showsMoves() ? offered.map(drawButton) : []);
  update(byId("pictures"), scene.pictures.map(drawPicture));

  setText("working", hints?.pending ? "Working out the values…" : "");
  byId("advice").hidden = !hints?.moves;
  setText("unit", hints?.unit);
  const distinct = hints?.moves?.filter((move) => !move.is_repeat) ?? [];
  update(byId("ranking"), distinct.slice(0, LISTED_HINTS).map(drawHint));
}

// Only for a person at the keys, since a spot that has the focus shows the piece.
export function focusFirstMove() {
  if (device === "keys") document.querySelector("button.thing, button.move")?.focus({ preventScroll: true });
}

document.addEventListener("keydown", (event) => {
  const isOnTheBoard = document.activeElement.matches(".spot");
  if (play && scene.piece && event.key in ARROWS && !isOnTheBoard && !event.defaultPrevented) {
    event.preventDefault();
    focusFirstMove();
  }
});
onKey("r", "turn");
