// A passage's text, and drawing it with its marks. Offsets count code points, as Python does.

import { el, set } from "./dom.js";
import { brief, hue } from "./labels.js";
import { state } from "./server.js";

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufeff\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
const MARKUP = /[<>[\]{}*|=]|&#?\w+;|\p{Extended_Pictographic}|\p{Regional_Indicator}/u;
const LETTER = /^[\p{L}\p{N}]/u;
const graphemes = new Intl.Segmenter();

export const overlap = (a, b) => a.start < b.end && b.start < a.end;
export const holds = (a, b) => a.start <= b.start && b.end <= a.end;
export const same = (a, b) => Boolean(a && b) && a.start === b.start && a.end === b.end;
export const edges = ({ start, end }) => ({ start, end });
export const linked = (mark) => mark.link && { start: mark.link[0], end: mark.link[1] };
export const outerFirst = (a, b) => a.start - b.start || b.end - a.end;

function grouped(letters, divides) {
  const groups = [];
  letters.forEach((letter, k) => {
    const last = groups.at(-1);
    if (last?.end === letter.start && !divides(letters[k - 1], letter)) last.end = letter.end;
    else groups.push(edges(letter));
  });
  return groups;
}

/** It has three sizes of unit: `tokens`, `words` (tokens cut at markup and emoji) and `letters`. */
export class Text {
  constructor(tokens) {
    const plain = tokens.map((token) => token.text + token.gap).join("");
    let [at, k] = [tokens[0].start, 0];
    this.characters = Array.from(graphemes.segment(plain), ({ segment }) => {
      const character = { start: at, end: (at += [...segment].length), text: segment };
      while (k + 1 < tokens.length && tokens[k].end <= character.start) k += 1;
      return { ...character, token: overlap(tokens[k], character) ? tokens[k] : null };
    });
    this.letters = this.characters.filter((character) => character.token);
    this.tokens = grouped(this.letters, (a, b) => a.token !== b.token);
    this.words = grouped(this.letters, (a, b) => a.token !== b.token || (MARKUP.test(a.token.text) && !(LETTER.test(a.text) && LETTER.test(b.text))));
    // Most of the words decide, and not the first. Latin names and tags are common in such text.
    const spelt = plain.replace(/<[^>]*>/g, " ").match(/\p{L}+/gu) ?? [];
    this.isRightToLeft = 3 * spelt.filter((word) => RIGHT_TO_LEFT.test(word)).length > spelt.length;
  }

  get all() { return { start: this.letters[0].start, end: this.letters.at(-1).end }; }

  slice(at) {
    return this.characters.filter((character) => overlap(character, at)).map((character) => character.text).join("");
  }

  quoted(at, style = "") {
    return el(`bdi.quoted.${style}`, this.slice(at));
  }

  inLanguage(node) {
    return set(node, { dir: this.isRightToLeft ? "rtl" : "ltr", lang: state.lang === "xx" ? "" : state.lang });
  }

  /** The stretches that are an element each: no unit, box or selection begins or ends inside one. */
  cells(part, units, others) {
    const cuts = new Set([...units, ...others].flatMap((each) => [each.start, each.end]));
    const cells = [];
    for (const character of this.characters.filter((each) => overlap(each, part))) {
      const last = cells.at(-1);
      if (last && !cuts.has(character.start)) Object.assign(last, { end: character.end, text: last.text + character.text });
      else cells.push({ ...character });
    }
    return cells;
  }
}

/** The boxes that show a mark: {start, end, style, label, mark}. */
export function boxesOf(mark) {
  if (mark.options) return mark.options.map((option) => ({ ...edges(option), style: `unsure.${hue(option.label)}`, label: `${option.label ?? ""}?`, mark }));
  const box = (style, label) => [{ ...edges(mark), style, label, mark }];
  if (mark.kind === "outside") return box("denied", "none");
  if (mark.kind === "reject") return box("denied", `not ${brief(mark.label ?? "this")}`);
  if (mark.kind === "boundary") return box(mark.label === "yes" ? "cut" : "joined", "");
  if (mark.kind === "word") return box("plain", "");
  if (mark.kind === "complete") return [];
  return mark.label ? box(hue(mark.label), brief(mark.label)) : box("plain", mark.kind === "span" ? "?" : mark.kind);
}

/** A `part` of the text, with boxes that may nest. `styleOf(cell)` gives a cell's classes. */
export function drawText(root, text, { part = text.all, units = text.words, boxes = [], cuts = [], styleOf = () => "" }) {
  boxes = boxes.toSorted(outerFirst);
  const heights = new Map();
  for (const box of boxes.toReversed()) {
    heights.set(box, Math.max(0, ...[...heights].filter(([inner]) => holds(box, inner)).map(([, height]) => height + 1)));
  }
  root.style.setProperty("--height", Math.max(0, ...heights.values()));
  const open = [];
  const parent = () => open.at(-1)?.node ?? root;
  const close = (at) => {
    const { box, node } = open.pop();
    if (box.label && box.end <= at) node.append(Object.assign(el("bdi.chip", box.label), { box }));
  };
  for (const cell of text.cells(part, units, [...boxes, ...cuts])) {
    const around = boxes.filter((box) => overlap(box, cell));
    while (open.some(({ box }, k) => box !== around[k])) close(cell.start);
    for (const box of around.slice(open.length)) {
      const node = parent().appendChild(set(el(`mark.${box.style}`), { "data-start": box.start, "data-end": box.end }));
      node.style.setProperty("--height", heights.get(box));
      open.push({ box, node });
    }
    parent().append(set(el(`span.cell.${cell.token ? "token" : ""}.${styleOf(cell)}`, cell.text), { "data-start": cell.start, "data-end": cell.end }));
  }
  while (open.length) close(Infinity);
  return root;
}

export const drawPassage = (text, options) => drawText(text.inLanguage(el("p.passage")), text, options);
