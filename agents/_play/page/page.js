// Where the page starts. The server says whether it has a game to play or a record to study.

import { ask, byId } from "./parts.js";
import { startPlay } from "./play.js";
import { startReplay } from "./replay.js";

const state = await ask("state");
if (state) {
  document.title = byId("title").textContent = state.title;
  (state.mode === "play" ? startPlay : startReplay)(state);
}
