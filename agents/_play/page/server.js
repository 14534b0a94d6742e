// Asking the server, and telling the person when that fails.

import { afterPress } from "./input.js";
import { byId, setText, sleep } from "./parts.js";

const TRIES = 3;
const PAUSE_MILLISECONDS = 300;
const NO_ANSWER =
  "The server does not answer. If it has stopped, run the command again, and open the address that it prints.";
const [MOVED_ON, OTHER_GAME] = [409, 410];

let site = {}; // the server's name for what this tab shows

export function say(words, { mayRetry = false } = {}) {
  setText("message-words", words);
  byId("message").hidden = !words;
  byId("retry").hidden = !mayRetry;
}

export function onRetry(retry) {
  byId("retry").onclick = () => {
    say("");
    retry();
  };
}

// Gives the server's answer, or {outOfDate: true}. Otherwise it says why there is none, and gives null.
// Even a move is safe to send again, since it names its moment. `wasResent` means that an earlier try may have counted.
async function request(address, options = {}) {
  for (let tries = 1; tries <= TRIES; tries++) {
    let response, answer;
    try {
      response = await fetch(address, options);
      answer = await response.json();
    } catch {
      await sleep(PAUSE_MILLISECONDS);
      continue;
    }
    if (byId("message-words").textContent === NO_ANSWER) say("");
    if (answer.site) site = { site: answer.site };
    if (response.ok) return answer;
    if (response.status === MOVED_ON) return { outOfDate: true, wasResent: tries > 1 };
    say(answer.error);
    if (response.status === OTHER_GAME) {
      history.replaceState(null, "", "/");
      location.reload();
    }
    return null;
  }
  say(NO_ANSWER, { mayRetry: true });
  return null;
}

export function ask(name, fields = {}) {
  return request(`${name}?${new URLSearchParams({ ...fields, ...site })}`);
}

export function order(name, fields) {
  const body = JSON.stringify({ ...fields, ...site });
  return request(name, { method: "POST", headers: { "Content-Type": "application/json" }, body });
}

// Asks until the answer is whole, or no longer wanted. Each answer on the way is shown.
export async function follow(name, fields, show, isWanted = () => true) {
  while (isWanted()) {
    const answer = await ask(name, fields);
    await afterPress();
    if (!answer || !isWanted()) return;
    show(answer);
    if (!answer.pending) return;
    await sleep(PAUSE_MILLISECONDS);
  }
}
