// What the other scripts share. All words enter the page as text nodes, so a name is never read as markup.

export const byId = (id) => document.getElementById(id);

export function make(tag, attributes = {}, ...children) {
  const isDrawn = ["svg", "line", "polyline", "circle", "rect", "text"].includes(tag);
  const element = isDrawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export const percent = (share) => `${100 * share}%`;

export function say(words) {
  byId("message").textContent = words;
  byId("message").hidden = !words;
}

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

let site = {}; // the server's name for what this tab shows

// Gives the server's answer, or {outOfDate: true}. Otherwise it says why there is none, and gives null.
export async function ask(name, fields = {}, isOrder = false) {
  const sent = { ...fields, ...site };
  const order = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(sent) };
  try {
    const response = await (isOrder ? fetch(name, order) : fetch(`${name}?${new URLSearchParams(sent)}`));
    const answer = await response.json();
    if (answer.site) site = { site: answer.site };
    if (response.ok) return answer;
    if (response.status === 409) return { outOfDate: true };
    say(answer.error);
    if (response.status === 410) {
      history.replaceState(null, "", "/");
      location.reload();
    }
  } catch {
    say("The server has stopped. Run the command again, and open the address that it prints.");
  }
  return null;
}

// Asks until the answer is whole, or no longer wanted. Each answer on the way is shown.
export async function follow(name, fields, show, isWanted = () => true) {
  while (isWanted()) {
    const answer = await ask(name, fields);
    if (!answer || !isWanted()) return;
    show(answer);
    if (!answer.pending) return;
    await sleep(300);
  }
}

// A key does what its button does, unless the button is hidden or the key belongs to the browser.
export function onKey(key, buttonId) {
  document.addEventListener("keydown", (event) => {
    const button = byId(buttonId);
    if (event.key.toLowerCase() !== key.toLowerCase() || event.ctrlKey || event.metaKey || event.altKey) return;
    if (!button?.offsetParent || event.defaultPrevented) return;
    event.preventDefault();
    button.click();
  });
}

export function showLog(lines) {
  byId("history").hidden = !lines.length;
  byId("log").replaceChildren(...lines.toReversed().map((line) => make("li", {}, line)));
}
