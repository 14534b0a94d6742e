// Where the page starts. The server says whether it has a game to play or a record to study.

import { onKey } from "./input.js";
import { byId, make, setText, update } from "./parts.js";
import { startPlay } from "./play.js";
import { startReplay } from "./replay.js";
import { ask, onRetry } from "./server.js";

function toggleRules() {
  const isOpening = byId("rules").hidden;
  byId("show-rules").ariaExpanded = String(isOpening);
  byId("rules").hidden = !isOpening;
}

async function start() {
  const state = await ask("state");
  if (!state) return;
  document.title = state.title;
  setText("title", state.title);
  setText("about", state.about);
  update(byId("rules"), state.rules.map((words) => make("li", {}, words)));
  byId("show-rules").hidden = !state.rules.length;
  if (state.mode === "play") startPlay(state);
  else startReplay(state);
}

byId("show-rules").onclick = toggleRules;
onKey("?", "show-rules");
onRetry(start);
start();
