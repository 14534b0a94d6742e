// What the person is doing with the keys and the pointer.

import { byId, sleep } from "./parts.js";

const LONGEST_PRESS_MILLISECONDS = 2000; // a release can go unseen, as when the press opens a menu
const CLICK_MILLISECONDS = 50; // from a release to its click

export let device = "mouse"; // of the latest input: "keys", "mouse", "touch" or "pen"
let pressEndsAt = 0;

document.addEventListener("keydown", () => (device = "keys"), { capture: true });
document.addEventListener("pointerdown", (event) => {
  device = event.pointerType;
  if (event.target.closest("button, a, svg")) pressEndsAt = performance.now() + LONGEST_PRESS_MILLISECONDS;
});
for (const release of ["pointerup", "pointercancel"]) {
  document.addEventListener(release, () => (pressEndsAt = performance.now() + CLICK_MILLISECONDS));
}

// Waits until any press has become a click, so that what comes next cannot move a button from under the pointer.
export async function afterPress() {
  while (performance.now() < pressEndsAt) await sleep(10);
}

// A key does what its button does, unless the button is hidden or the key belongs to the browser.
export function onKey(key, buttonId) {
  document.addEventListener("keydown", (event) => {
    if (event.key.toLowerCase() !== key.toLowerCase()) return;
    if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    const button = byId(buttonId);
    if (!button?.offsetParent) return;
    event.preventDefault();
    button.click();
  });
}

// The second click of a double click would land on whatever the first one has put in that place.
export const isFirstClick = (event) => event.detail <= 1;
