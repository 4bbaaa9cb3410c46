// Annotating a passage completely: a held-out one for the dev set, or a question's for training.

import { askLabel, save } from "./dialogs.js";
import { count, el, notify, warn } from "./dom.js";
import { command, hue, labelCommands, onInput } from "./keys.js";
import { call, history, state } from "./server.js";
import { arrows, layers, linked, offsets, overlap, passage, quoted, same, selectable } from "./text.js";

const MOST_PARTNERS = 15;

export class Editor {
  /** Without `number`, it works through the held-out passages. */
  constructor(page, number = null) {
    Object.assign(this, { page, number, card: null, kind: state.first_kind });
  }

  async load() {
    const reply = await call("passage", { number: this.number });
    if (reply.error) warn(reply.error);
    const { card } = reply;
    if (card && !(this.card?.number === card.number)) this.open(card, this.known(card));
    if (!card) this.card = null;
  }

  /** What earlier answers have found is there from the start. A model's guesses never are. */
  known({ tokens, marks }) {
    if (this.kind === "word") {
      const begins = (token, k) => !k || tokens[k - 1].gap || marks.some((mark) =>
        (mark.kind === "word" && [mark.start, mark.end].includes(token.start)) || (mark.label === "yes" && mark.start === token.start));
      const firsts = tokens.flatMap((token, k) => (begins(token, k) ? [k] : []));
      return firsts.map((k, n) => ({ kind: "word", ...offsets(tokens, [k, (firsts[n + 1] ?? tokens.length) - 1]) }));
    }
    const links = marks.filter((mark) => mark.kind === "role" || mark.kind === "relation");
    const implied = links.flatMap((mark) => [linked(mark), ...(mark.kind === "relation" ? [mark] : [])]);
    const spans = [...marks.filter((mark) => mark.kind === this.kind), ...implied.map(({ start, end }) => ({ kind: this.kind, start, end }))];
    return [...spans.filter((mark, k) => spans.findIndex((other) => same(mark, other)) === k), ...links];
  }

  open(card, marks) {
    Object.assign(this, { card, marks, tokens: card.tokens, from: 0, to: 0, pair: 0, steps: [] });
    this.predicate = this.kind === "predicate" ? this.anchors[0] : null;
    this.either = false;
    if (this.kind === "word") this.moveTo(1);
  }

  get edges() { return [Math.min(this.from, this.to), Math.max(this.from, this.to)]; }
  get selected() { return offsets(this.tokens, this.edges); }
  get anchors() { return this.marks.filter((mark) => !mark.link).sort((a, b) => a.start - b.start); }

  get purpose() {
    return this.card.dev
      ? `For the dev set, which has ${count(state.dev, "passage")}. It is drawn at random, and never trained on.`
      : "For training. The model chose this passage, so it would bias the dev set.";
  }

  get pairs() {
    const events = this.kind === "event" ? this.anchors : [];
    return events.flatMap((a, k) => events.slice(k + 1, k + 1 + MOST_PARTNERS).map((b) => [a, b]));
  }

  relation([a, b]) {
    return this.marks.find((m) => m.link && ((same(m, a) && same(linked(m), b)) || (same(m, b) && same(linked(m), a))));
  }

  moveTo(k, extend = false) {
    this.to = Math.max(Math.min(k, this.tokens.length - 1), 0);
    if (!extend) this.from = this.to;
  }

  /** Links go with the predicate or event that they rest on. */
  change(isGone, ...added) {
    this.steps.push({ marks: this.marks, from: this.from, to: this.to, pair: this.pair, predicate: this.predicate });
    this.marks = [...this.marks.filter((mark) => !isGone(mark)), ...added];
    const stands = (at) => this.anchors.some((anchor) => same(anchor, at));
    this.marks = this.marks.filter((m) => !m.link || (stands(linked(m)) && (m.kind === "role" || stands(m))));
    if (this.predicate && !stands(this.predicate)) this.predicate = this.anchors[0];
    this.pair = Math.max(Math.min(this.pair, this.pairs.length - 1), 0);
    notify();
  }

  /** Undo a step that is not saved yet, if there is one. */
  undo() {
    return Boolean(this.card && this.steps.length && Object.assign(this, this.steps.pop()));
  }

  isRoleHere(mark) {
    return mark.link && this.predicate && same(linked(mark), this.predicate) && overlap(mark, this.selected);
  }

  markAnchor() {
    const at = this.selected;
    this.change((mark) => !mark.link && overlap(mark, at), { kind: this.kind, ...at });
    if (this.kind === "predicate") this.predicate = at;
    this.moveTo(this.edges[1] + 1);
  }

  label(label) {
    if (this.either) {
      this.either = this.either.includes(label) ? this.either.filter((other) => other !== label) : [...this.either, label];
      return;
    }
    const at = this.selected;
    if (this.kind === "event") {
      const pair = this.pairs[this.pair];
      if (!pair) return warn("Mark two events first.");
      const [{ start, end }, target] = pair;
      const old = this.relation(pair);
      this.change((mark) => mark === old, { kind: "relation", start, end, label, link: [target.start, target.end] });
      this.pair = Math.min(this.pair + 1, this.pairs.length - 1);
      return;
    }
    if (this.kind === "predicate") {
      if (!this.predicate) return warn("Mark a predicate first.");
      if (overlap(at, this.predicate)) return warn("An argument cannot hold its own predicate.");
      this.change((mark) => this.isRoleHere(mark), { kind: "role", ...at, label, link: [this.predicate.start, this.predicate.end] });
    } else {
      const extents = this.kind === "tag" ? this.tokens.filter((token) => overlap(token, at)) : [at];
      this.change((mark) => overlap(mark, at), ...extents.map(({ start, end }) => ({ kind: this.kind, start, end, label })));
    }
    this.moveTo(this.edges[1] + 1);
  }

  remove() {
    const hasRole = this.marks.some((mark) => this.isRoleHere(mark));
    this.change((mark) => (hasRole ? this.isRoleHere(mark) : !mark.link && overlap(mark, this.selected)));
  }

  /** Cut the word before the cursor's character, or join the two that meet there. */
  divide() {
    const [before, token] = [this.tokens[this.to - 1], this.tokens[this.to]];
    if (before && !before.gap) {
      const [left, right] = [before, token].map((each) => this.marks.find((mark) => overlap(mark, each)));
      const parts = left === right ? [{ ...left, end: before.end }, { ...right, start: token.start }] : [{ ...left, end: right.end }];
      this.change((mark) => mark === left || mark === right, ...parts);
    }
    this.moveTo(this.to + 1);
  }

  async finish(marks) {
    const untagged = marks && this.kind === "tag" ? this.tokens.findIndex((t) => !marks.some((m) => overlap(m, t))) : -1;
    if (untagged >= 0) {
      this.moveTo(untagged);
      return warn("This token has no tag yet.");
    }
    const { card } = this;
    const reply = await save("complete", { number: card.number, seen: card.seen, marks });
    if (!reply) return;
    history.push({ key: reply.key, passage: card.number, marks: this.marks });
    notify(el("span.saved", "Saved"), marks ? ` the passage for ${card.dev ? "the dev set" : "training"}.` : " as skipped.");
    this.card = null;
    await (this.number === null ? this.load() : this.page.back());
  }

  draw() {
    if (!this.card) {
      return el("section.card.empty", el("h1", "No held-out passage is left"), el("p", `The dev set has ${count(state.dev, "passage")}.`));
    }
    const [first, last] = this.edges;
    const pair = this.pairs[this.pair] ?? [];
    const current = [this.predicate, ...pair].filter(Boolean);
    const drawn = layers(this.marks, this.predicate).map((layer) =>
      !layer.link && current.some((at) => same(at, layer)) ? { ...layer, style: "anchor.linked" } : layer);
    drawn.sort((a, b) => (b.style === "anchor.linked") - (a.style === "anchor.linked"));
    const cursor = this.kind === "word" ? "caret" : "selected";
    const text = passage(this.tokens, drawn, (k) => (first <= k && k <= last ? cursor : ""));
    selectable(text, (from, to) => onInput(() => {
      Object.assign(this, { from, to });
      if (this.kind === "word") this.divide();
    }));
    return el(`section.card.editor.${this.kind}`, el("h1", state.instruction), el("p.lead", this.purpose), text, this.drawLinks(),
      this.either && el("p.gathered", "Either of these: ", this.either.join(" or ") || "press each label that may be right."));
  }

  drawLinks() {
    const pill = (label) => el(`bdi.pill.${label ? hue(label) : ""}`, label ?? "?");
    const line = (isCurrent, choose, ...parts) => Object.assign(el(`li.${isCurrent ? "current" : ""}`, parts), { onclick: () => onInput(choose) });
    if (this.kind === "predicate") {
      return el("ul.links", this.anchors.map((predicate) => line(same(predicate, this.predicate), () => { this.predicate = predicate; },
        quoted(this.tokens, predicate, "anchor"),
        this.marks.filter((mark) => mark.link && same(linked(mark), predicate)).map((role) => el("span", pill(role.label), " ", quoted(this.tokens, role))))));
    }
    return el("ul.links", this.pairs.map((pair, k) => {
      const said = this.relation(pair);
      const [source, target] = said ? [said, linked(said)] : pair;
      return line(k === this.pair, () => { this.pair = k; }, quoted(this.tokens, source), pill(said?.label), quoted(this.tokens, target));
    }));
  }

  turn(step) {
    const round = (k, n) => (k + step + n) % n;
    const { anchors, pairs } = this;
    if (pairs.length) this.pair = round(this.pair, pairs.length);
    else if (this.predicate) this.predicate = anchors[round(anchors.findIndex((a) => same(a, this.predicate)), anchors.length)];
  }

  /** Move the cursor to the nearest token on the line above or below. */
  changeLine(step) {
    const boxes = [...document.querySelectorAll(".passage .token")].map((node) => node.getBoundingClientRect());
    const here = boxes[this.to];
    const away = (box) => Math.abs(box.y - here.y) * 100 + Math.abs(box.x - here.x);
    const [nearest] = boxes.filter((box) => (box.y - here.y) * step > here.height / 2).sort((a, b) => away(a) - away(b));
    if (nearest) this.moveTo(boxes.indexOf(nearest));
  }

  commands() {
    if (!this.card) return { rows: [], adjusting: [] };
    const isWord = this.kind === "word";
    const linking = { predicate: "Predicate", event: "Pair" }[this.kind];
    const vertical = (step) => () => (linking ? this.turn(step) : this.changeLine(step));
    const endEither = () => {
      const label = this.either.join("|");
      this.either = false;
      if (label) this.label(label);
    };
    const typed = command("l", "Other label…", async () => {
      const label = await askLabel();
      if (label) this.label(label);
    });
    const main = [
      this.either ? command("Enter", "Use these labels", endEither, "yes") : command("Enter", "Save: nothing is missing", () => this.finish(this.marks), "yes"),
      isWord && command(" ", "Cut or join at the cursor", () => this.divide()),
      linking && command(" ", `Mark as ${this.kind}`, () => this.markAnchor()),
      !isWord && command("Backspace", "Remove mark", () => this.remove()),
    ];
    return {
      rows: [{ commands: main }, !isWord && { commands: [...labelCommands((label) => this.label(label)), typed] }],
      adjusting: [
        { keys: arrows(this.tokens, (step) => this.moveTo(this.to + step)), text: "Move" },
        !isWord && { keys: arrows(this.tokens, (step) => this.moveTo(this.to + step, true), "Shift+"), text: "Select" },
        { keys: { ArrowUp: vertical(-1), ArrowDown: vertical(1) }, text: linking ?? "Line" },
        { keys: { Home: () => this.moveTo(0), End: () => this.moveTo(Infinity) }, hidden: true },
        !isWord && (this.either ? command("Escape", "Cancel", () => { this.either = false; }) : command("e", "Either of…", () => { this.either = []; })),
        this.number === null ? command("s", "Skip", () => this.finish(null)) : command("Escape", "Back", () => this.page.back()),
      ],
    };
  }
}
