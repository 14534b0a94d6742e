// What the other scripts share. All words enter the page as text nodes, so a name is never read as markup.

export const byId = (id) => document.getElementById(id);

export function make(tag, attributes = {}, ...children) {
  const isDrawn = ["svg", "line", "polyline", "circle", "text"].includes(tag);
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

// Gives the server's answer. Otherwise it says why there is none, and gives null, or {outOfDate: true}.
export async function ask(name, fields = {}, isOrder = false) {
  const order = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(fields) };
  try {
    const response = await (isOrder ? fetch(name, order) : fetch(`${name}?${new URLSearchParams(fields)}`));
    const answer = await response.json();
    if (response.ok) return answer;
    say(answer.error);
    return response.status === 409 ? { outOfDate: true } : null;
  } catch {
    say("The server has stopped. Run the command again, and open the address that it prints.");
    return null;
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
