// Where the page starts. The server says whether it has a game to play or a record to study.

import { ask, byId, make, onKey } from "./parts.js";
import { startPlay } from "./play.js";
import { startReplay } from "./replay.js";

const state = await ask("state");
if (state) {
  document.title = byId("title").textContent = state.title;
  byId("about").textContent = state.about;
  byId("rules").replaceChildren(...state.rules.map((words) => make("li", {}, words)));
  byId("show-rules").hidden = !state.rules.length;
  byId("show-rules").addEventListener("click", () => {
    byId("show-rules").ariaExpanded = String(byId("rules").hidden);
    byId("rules").hidden = !byId("rules").hidden;
  });
  onKey("?", "show-rules");
  (state.mode === "play" ? startPlay : startReplay)(state);
}
