// Making elements. Strings only ever become text nodes, so users' text stays text.

export const byId = (id) => document.getElementById(id);

/** `name` is a tag with any classes, as "span.token". Children may be nested, or false. */
export function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  return fill(node, children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

/** `fill`, unless nothing would change. Most answers leave the keys and the header as they are. */
export function update(node, ...children) {
  const wanted = fill(node.cloneNode(), children);
  if (!wanted.isEqualNode(node)) node.replaceChildren(...wanted.childNodes);
}

export function set(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

export function svg(name, attributes, ...children) {
  return fill(set(document.createElementNS("http://www.w3.org/2000/svg", name), attributes), children);
}

export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export const joined = (parts, between) => parts.flatMap((part, k) => (k ? [between, part] : [part]));

export function notify(...parts) {
  fill(byId("notice"), parts.length > 0 && el("span", parts));
}

/** A further line of news, which leaves the notice of a save in place. */
export function remark(...parts) {
  byId("notice").append(el("span", parts));
}

export function warn(message) {
  fill(byId("notice"), el("span.warning", message));
}

export const emptyCard = (headline, detail) => el("section.card.empty", el("h1", headline), el("p", detail));
