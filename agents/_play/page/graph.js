// The graph of a recorded game: each seat's value at each step, where that is only estimated, and the mistakes.

import { byId, make } from "./parts.js";

const [HEIGHT, LEFT, MARGIN, BELOW] = [170, 48, 12, 24];

// The stretches of neighbouring steps whose points pass a test, each as a list of steps.
function stretches(points, fits) {
  const found = [];
  points.forEach((point, step) => {
    if (!fits(point)) return;
    if (found.at(-1)?.at(-1) !== step - 1) found.push([]);
    found.at(-1).push(step);
  });
  return found;
}

export function drawGraph({ points, unit }, names, mistakes, step, goTo) {
  if (!points.length) return byId("graph").replaceChildren(make("h3", {}, unit));
  const [width, last] = [byId("graph").clientWidth, Math.max(points.length - 1, 1)];
  const values = points.flatMap((point) => point?.values ?? []);
  const [low, high] = [Math.min, Math.max].map((pick) => values.reduce((one, other) => pick(one, other)));
  const x = (number) => LEFT + (number / last) * (width - LEFT - MARGIN);
  const y = (value) => MARGIN + (high > low ? (high - value) / (high - low) : 0.5) * (HEIGHT - MARGIN - BELOW);
  const svg = make("svg", { width, height: HEIGHT, role: "img", "aria-label": `Over the game: ${unit}` });

  const estimated = stretches(points, (point) => point && !point.is_exact);
  for (const steps of estimated) {
    const [left, right] = [x(Math.max(steps[0] - 0.5, 0)), x(steps.at(-1) + 0.5)];
    svg.append(make("rect", { class: "estimated", x: left, width: right - left, y: 0, height: HEIGHT - BELOW }));
  }
  for (const value of new Set([low, (low + high) / 2, high])) {
    svg.append(make("line", { class: "rule", x1: LEFT, x2: width - MARGIN, y1: y(value), y2: y(value) }));
    svg.append(make("text", { x: LEFT - 6, y: y(value) + 4, "text-anchor": "end" }, value.toFixed(2)));
  }
  svg.append(make("line", { class: "now", x1: x(step), x2: x(step), y1: 0, y2: HEIGHT - BELOW }));
  const anchor = step < last / 4 ? "start" : step > 0.75 * last ? "end" : "middle";
  svg.append(make("text", { x: x(step), y: HEIGHT - 6, "text-anchor": anchor }, `step ${step + 1} of ${points.length}`));
  for (const steps of stretches(points, Boolean)) {
    names.forEach((_, seat) => {
      const corners = steps.map((number) => `${x(number)},${y(points[number].values[seat])}`);
      svg.append(make("polyline", { class: `seat-${seat}`, points: corners.join(" ") }));
    });
  }
  for (const one of mistakes.filter((mistake) => points[mistake.step])) {
    const radius = 2 + 5 * Math.sqrt(one.loss / mistakes[0].loss);
    svg.append(make("circle", { cx: x(one.step), cy: y(points[one.step].values[one.seat]), r: radius }));
  }
  svg.addEventListener("click", (event) => {
    goTo(Math.round(((event.clientX - svg.getBoundingClientRect().left - LEFT) / (width - LEFT - MARGIN)) * last));
  });

  const key = (drawing, words) => make("span", {}, make("svg", { width: 28, height: 12 }, drawing), words);
  const now = (seat) => (points[step] ? `: ${points[step].is_exact ? "" : "≈"}${points[step].values[seat].toFixed(2)}` : "");
  const legend = names.map((name, seat) => key(make("polyline", { class: `seat-${seat}`, points: "0,6 24,6" }), name + now(seat)));
  legend.push(key(make("circle", { cx: 16, cy: 6, r: 5 }), "a mistake, by its loss"));
  const shaded = () => key(make("rect", { class: "estimated", width: 24, height: 12 }), "shaded: estimated (≈). The rest is exact.");
  legend.push(estimated.length ? shaded() : make("span", {}, "Every value is exact."));
  byId("graph").replaceChildren(make("h3", {}, unit), svg, make("div", { class: "row legend" }, ...legend));
}
