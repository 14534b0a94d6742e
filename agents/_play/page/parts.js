// Making and updating elements. All words enter the page as text nodes, so a name is never read as markup.

const SVG_TAGS = ["svg", "line", "polyline", "circle", "rect", "text"];
const HANDLERS = ["onclick", "onkeydown"];

export const byId = (id) => document.getElementById(id);

export const percent = (share) => `${100 * share}%`;

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

function setAttribute(element, name, value) {
  if (HANDLERS.includes(name)) element[name] = value;
  else if (name === "style") element.style.cssText = value; // the page's security policy forbids the attribute
  else element.setAttribute(name, value);
}

export function make(tag, attributes = {}, ...children) {
  const element = SVG_TAGS.includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) setAttribute(element, name, value);
  element.append(...children);
  return element;
}

// Gives `parent` these children. A child that it has already, with the same tag and id, is changed and not replaced.
// A browser drops a click if its element is replaced between the press and the release.
export function update(parent, children) {
  const unused = [...parent.childNodes];
  const nodes = children.map((child) => {
    const wanted = typeof child === "string" ? new Text(child) : child;
    const index = unused.findIndex((node) => node.nodeName === wanted.nodeName && node.id === wanted.id);
    if (index < 0) return wanted;
    const [kept] = unused.splice(index, 1);
    copyInto(kept, wanted);
    return kept;
  });
  for (const node of unused) node.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function copyInto(kept, wanted) {
  if (kept instanceof Text) {
    if (kept.data !== wanted.data) kept.data = wanted.data;
    return;
  }
  for (const name of kept.getAttributeNames()) {
    if (!wanted.hasAttribute(name)) kept.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (kept.getAttribute(name) !== value) setAttribute(kept, name, value);
  }
  for (const name of HANDLERS) kept[name] = wanted[name];
  update(kept, [...wanted.childNodes]);
}

export function setText(id, words) {
  update(byId(id), words ? [words] : []);
}

export function showLog(lines) {
  byId("history").hidden = !lines.length;
  update(byId("log"), lines.toReversed().map((line) => make("li", {}, line)));
}
