// The graph of a recorded game: each seat's value at each step, where that is only estimated, and the mistakes.

import { byId, make, update } from "./parts.js";

// In pixels.
const HEIGHT = 170;
const MARGIN = 12;
const BOTTOM = HEIGHT - 24; // of the plot, which has the step's number below it
const DIGIT_WIDTH = 9;

// Rounding first takes the sign off a number that rounds to zero.
const figure = (value, digits) => Number(value.toFixed(digits)).toFixed(digits);

// The stretches of neighbouring steps whose points pass a test, each as a list of steps.
function stretches(points, fits) {
  const found = [];
  points.forEach((point, step) => {
    if (!fits(point)) return;
    if (step === 0 || !fits(points[step - 1])) found.push([]);
    found.at(-1).push(step);
  });
  return found;
}

// The values to label: the lowest, the middle and the highest. Values that all read the same get one label.
function axisValues({ points, digits }) {
  const values = points.flatMap((point) => point?.values ?? []).sort((a, b) => a - b);
  if (!values.length) return [];
  const low = values[0];
  const high = values.at(-1);
  return figure(low, digits) === figure(high, digits) ? [low] : [low, (low + high) / 2, high];
}

// Where steps and values are drawn. The plot begins to the right of the longest label.
function layOut(graph, width) {
  const axis = axisValues(graph);
  const longestLabel = Math.max(0, ...axis.map((value) => figure(value, graph.digits).length));
  const left = MARGIN + DIGIT_WIDTH * longestLabel;
  const right = width - MARGIN;
  const lastStep = Math.max(graph.points.length - 1, 1);
  const depth = (value) => (axis.length > 1 ? (axis.at(-1) - value) / (axis.at(-1) - axis[0]) : 0.5);
  return {
    axis,
    left,
    right,
    lastStep,
    x: (step) => left + (step / lastStep) * (right - left),
    y: (value) => MARGIN + depth(value) * (BOTTOM - MARGIN),
    stepAt: (x) => Math.round(((x - left) / (right - left)) * lastStep),
  };
}

function drawShading({ points }, { x }) {
  return stretches(points, (point) => point && !point.is_exact).map((steps) => {
    const left = x(Math.max(steps[0] - 0.5, 0));
    const right = x(steps.at(-1) + 0.5);
    return make("rect", { class: "estimated", x: left, width: right - left, y: 0, height: BOTTOM });
  });
}

function drawAxis({ digits }, { axis, left, right, y }) {
  return axis.flatMap((value) => [
    make("line", { class: "rule", x1: left, x2: right, y1: y(value), y2: y(value) }),
    make("text", { class: "axis", x: left - 6, y: y(value) + 4, "text-anchor": "end" }, figure(value, digits)),
  ]);
}

function drawCurrentStep({ points }, { x, lastStep }, step) {
  let anchor = "middle";
  if (step < 0.25 * lastStep) anchor = "start";
  if (step > 0.75 * lastStep) anchor = "end";
  return [
    make("line", { class: "now", x1: x(step), x2: x(step), y1: 0, y2: BOTTOM }),
    make("text", { x: x(step), y: HEIGHT - 6, "text-anchor": anchor }, `step ${step + 1} of ${points.length}`),
  ];
}

function drawCurves({ points }, { x, y }, seat) {
  return stretches(points, Boolean).map((steps) => {
    const corners = steps.map((step) => `${x(step)},${y(points[step].values[seat])}`);
    return make("polyline", { class: `seat-${seat}`, points: corners.join(" ") });
  });
}

function drawMistakes({ points }, { x, y }, mistakes) {
  return mistakes
    .filter(({ step }) => points[step])
    .map(({ step, seat, loss }) => {
      const radius = 2 + 5 * Math.sqrt(loss / mistakes[0].loss);
      return make("circle", { cx: x(step), cy: y(points[step].values[seat]), r: radius });
    });
}

function drawLegend({ points, digits }, names, step) {
  const entry = (drawing, words) => make("span", {}, make("svg", { width: 28, height: 12 }, drawing), words);
  const point = points[step];
  const seats = names.map((name, seat) => {
    const line = make("polyline", { class: `seat-${seat}`, points: "0,6 24,6" });
    if (!point) return entry(line, name);
    const value = figure(point.values[seat], digits);
    return entry(line, point.is_exact ? `${name}: ${value}` : `${name}: ≈${value}`);
  });
  const mistake = entry(make("circle", { cx: 16, cy: 6, r: 5 }), "a mistake, by its loss");
  return make("div", { class: "row legend" }, ...seats, mistake);
}

export function drawGraph(graph, names, mistakes, step, goTo) {
  const title = make("h3", {}, graph.unit);
  if (!graph.points.length) return update(byId("graph"), [title]);
  const width = byId("graph").clientWidth;
  const layout = layOut(graph, width);
  const onclick = (event) => goTo(layout.stepAt(event.clientX - event.currentTarget.getBoundingClientRect().left));
  const plot = make(
    "svg",
    { width, height: HEIGHT, role: "img", "aria-label": `Over the game: ${graph.unit}`, onclick },
    ...drawShading(graph, layout),
    ...drawAxis(graph, layout),
    ...drawCurrentStep(graph, layout, step),
    ...names.flatMap((_, seat) => drawCurves(graph, layout, seat)),
    ...drawMistakes(graph, layout, mistakes),
  );
  update(byId("graph"), [title, plot, drawLegend(graph, names, step)]);
}
