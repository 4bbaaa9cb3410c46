// Drawing a passage. All offsets come from the server's tokens; none is counted here.

import { el, set } from "./dom.js";
import { hue } from "./keys.js";
import { state } from "./server.js";

const RIGHT_TO_LEFT = /^\P{L}*[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufeff\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
const DRAWN = ["span", "tag", "word", "predicate", "event", "role"];

export const isRightToLeft = (tokens) => RIGHT_TO_LEFT.test(plain(tokens.slice(0, 20)));
export const overlap = (a, b) => a.start < b.end && b.start < a.end;
export const same = (a, b) => a.start === b.start && a.end === b.end;
export const linked = (mark) => mark.link && { start: mark.link[0], end: mark.link[1] };
export const plain = (tokens) => tokens.map((token) => token.text + token.gap).join("");
export const words = (tokens, at) => plain(tokens.filter((token) => overlap(token, at))).trimEnd();
export const quoted = (tokens, at, style = "") => el(`bdi.quoted.${style}`, words(tokens, at));

/** The indices of the first and last tokens that the offsets touch. */
export const indices = (tokens, at) =>
  [tokens.findIndex((token) => overlap(token, at)), tokens.findLastIndex((token) => overlap(token, at))];

export const offsets = (tokens, [first, last]) => ({ start: tokens[first].start, end: tokens[last].end });

export function inLanguage(node, tokens) {
  return set(node, { dir: isRightToLeft(tokens) ? "rtl" : "ltr", lang: state.lang === "xx" ? "" : state.lang });
}

/** How marks are drawn. Roles are drawn only for `predicate`. */
export function layers(marks, predicate) {
  const belongs = (mark) => !mark.link || (predicate && same(linked(mark), predicate));
  return marks.filter((mark) => DRAWN.includes(mark.kind) && belongs(mark))
    .sort((a, b) => Boolean(b.link) - Boolean(a.link))
    .map((mark) => {
      const labelled = !["word", "predicate", "event"].includes(mark.kind);
      const label = mark.label?.split("|")[0];
      const colour = hue(state.finds_spans ? label?.replace(/^[BI]-/, "") : label);
      const style = mark.label === "O" && state.finds_spans ? "anchor" : labelled ? colour : "anchor";
      return { ...mark, style, label: labelled ? mark.label ?? "?" : mark.kind === "word" ? "" : mark.kind };
    });
}

/** Of layers that overlap, the first is drawn. `styleOf(k)` gives token k's classes. */
export function passage(tokens, wanted, styleOf = () => "") {
  const drawn = [];
  for (const layer of wanted) if (!drawn.some((other) => overlap(other, layer))) drawn.push(layer);
  const root = inLanguage(el("p.passage"), tokens);
  let parent = root;
  tokens.forEach((token, k) => {
    const layer = drawn.find((each) => overlap(each, token));
    const next = tokens[k + 1];
    if (layer && parent === root) parent = root.appendChild(el(`mark.${layer.style}`));
    parent.append(set(el(`span.token.${styleOf(k)}`, token.text), { "data-k": k }));
    if (layer && !(next && overlap(layer, next))) {
      if (layer.label) parent.append(el("bdi.chip", layer.label));
      parent = root;
    }
    if (token.gap) parent.append(el(`span.${next && styleOf(k) === styleOf(k + 1) ? styleOf(k) : ""}`, token.gap));
  });
  return root;
}

/** Calls `select(first, last)` when tokens are clicked, or dragged across. */
export function selectable(root, select) {
  const at = (event) => event.target.closest(".token")?.dataset.k;
  let from;
  root.addEventListener("mousedown", (event) => { from = at(event); });
  root.addEventListener("mouseup", (event) => {
    const to = at(event);
    if (from !== undefined && to !== undefined) select(Math.min(from, to), Math.max(from, to));
  });
  return root;
}

/** Keys for the left and right arrows, which call `move` with a step along the text. */
export function arrows(tokens, move, prefix = "") {
  const right = isRightToLeft(tokens) ? -1 : 1;
  return { [`${prefix}ArrowLeft`]: () => move(-right), [`${prefix}ArrowRight`]: () => move(right) };
}
