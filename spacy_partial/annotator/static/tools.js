// What the keys do in the editor, for each layout of marks. A stage of the task names its layout.
//
// A tool keeps no state. It changes the editor's, so that undo and drafts need not know the tools.

import { el, warn } from "./dom.js";
import { clickable, command } from "./input.js";
import { pill } from "./labels.js";
import { boxesOf, edges, holds, linked, outerFirst, overlap, same } from "./text.js";

const MOST_PARTNERS = 15;

const distinct = (marks) => [...new Map(marks.map((mark) => [JSON.stringify([mark.kind, mark.start, mark.end, mark.label, mark.link, mark.options]), mark])).values()];
const linkTo = ({ start, end }) => [start, end];
const row = (isCurrent, choose, ...parts) => clickable(el(`li.${isCurrent ? "current" : ""}`, parts), choose);
const after = (items, k, step) => items.at(k < 0 ? Math.min(step, 0) : (k + step) % items.length);

/** Labelled spans that do not overlap. */
class Spans {
  unit = "words";

  /** `layer` is {task, kind, layout}. */
  constructor(editor, layer) { Object.assign(this, { editor, layer }); }

  get at() { return edges(this.editor.selection); }
  get task() { return this.layer.task; }
  get spans() { return this.editor.marks.filter((mark) => !mark.link).sort(outerFirst); }

  /** The marks that are drawn in the text, and can be selected there. */
  get drawn() { return this.spans; }

  /** Of the stored marks, those that the editor starts from. */
  starting(marks) { return distinct(marks.filter((mark) => mark.kind === this.layer.kind || mark.options)); }

  /** What a click or an arrow selects when it comes to this unit. */
  landing(unit) { return this.drawn.findLast((mark) => overlap(mark, unit)) ?? unit; }

  point(at, { isDrag, isBackward }) { this.editor.select(isDrag ? at : this.landing(at), isBackward); }

  put(label) {
    const { at } = this;
    this.editor.change((mark) => !mark.link && overlap(mark, at), { kind: this.layer.kind, ...at, ...(label && { label }) });
  }

  remove() { this.editor.change((mark) => !mark.link && overlap(mark, this.at)); }

  /** After a label. The selection stays on a span, so that another label corrects it. */
  advance() {}

  boxes() { return this.drawn.flatMap(boxesOf); }
  missing() {}
  commands() { return [command("Backspace", "Remove mark", () => this.remove())]; }
}

/** Spans that may hold one another, and never cross. */
class Nested extends Spans {
  mayAdd = true;

  landing(unit) { return unit; }

  /** The mark that was picked by its label or by Tab, or else the innermost here. */
  get current() {
    const { picked, marks } = this.editor;
    return marks.includes(picked) && same(picked, this.at) ? picked : this.spans.findLast((mark) => holds(mark, this.at));
  }

  put(label, adds = false) {
    const { at, current } = this;
    const crosses = (mark) => overlap(mark, at) && !holds(mark, at) && !holds(at, mark);
    const isReplaced = (mark) => same(mark, at) && (mark.label === label || (!adds && mark === current));
    this.editor.change((mark) => !mark.link && (crosses(mark) || isReplaced(mark)), { kind: this.layer.kind, ...at, label });
  }

  remove() {
    const { current } = this;
    this.editor.change((mark) => (current ? mark === current : !mark.link && holds(this.at, mark)));
  }
}

/** A label on each token. */
class Tokens extends Spans {
  unit = "tokens";

  starting(marks) {
    const narrowest = super.starting(marks).sort((a, b) => a.label.length - b.label.length);
    return narrowest.filter((mark) => narrowest.find((other) => same(other, mark)) === mark);
  }

  put(label) {
    const { at, editor } = this;
    editor.change((mark) => overlap(mark, at), ...editor.text.tokens.filter((token) => overlap(token, at)).map((token) => ({ kind: this.layer.kind, ...token, label })));
  }

  advance() { this.editor.move(1); }

  missing() {
    const token = this.editor.text.tokens.find((each) => !this.editor.marks.some((mark) => overlap(mark, each)));
    if (token) this.editor.select(token);
    return token && "This token has no label yet.";
  }
}

/** Pieces that leave no gaps, and have no labels. */
class Partition extends Spans {
  unit = "letters";
  task = null;

  pieces(begins) {
    const pieces = [];
    for (const { start, end } of this.editor.text.letters) {
      if (pieces.at(-1)?.end === start && !begins(start)) pieces.at(-1).end = end;
      else pieces.push({ kind: this.layer.kind, start, end });
    }
    return pieces;
  }

  starting(marks) {
    return this.pieces((at) => marks.some((mark) => (mark.kind === this.layer.kind && linkTo(mark).includes(at)) || (mark.label === "yes" && mark.start === at)));
  }

  landing(unit) { return unit; }

  divide(begins) {
    const starts = new Set(this.spans.map((mark) => mark.start));
    this.editor.change(() => true, ...this.pieces((at) => begins(at) ?? starts.has(at)));
  }

  /** Cut before the cursor's letter, or join the two pieces that meet there. */
  toggle() {
    const { start } = this.at;
    const isCut = this.spans.some((mark) => mark.start === start);
    this.divide((at) => (at === start ? !isCut : null));
    this.editor.move(1);
  }

  /** A drag makes one piece. */
  point({ start, end }, { isDrag }) {
    this.editor.select({ start, end: start + 1 });
    if (isDrag) this.divide((at) => (start <= at && at <= end ? at === start || at === end : null));
    else this.toggle();
  }

  commands() { return [command(" ", "Cut or join at the cursor", () => this.toggle())]; }
}

/** What the tools for links share. `base` is the tool for the spans that links rest on. */
class Linking extends Spans {
  constructor(editor, layer, base) { Object.assign(super(editor, layer), { base }); }

  get links() { return this.editor.marks.filter((mark) => mark.link); }

  /** A link presupposes its ends. */
  starting(marks) {
    const [spans, links] = [this.base.starting(marks), distinct(marks.filter((mark) => mark.kind === this.layer.kind))];
    const ends = links.flatMap((mark) => this.ends(mark)).filter((end) => !spans.some((span) => same(span, end)));
    return [...spans, ...distinct(ends.map((end) => ({ kind: this.base.layer.kind, ...edges(end) }))), ...links];
  }

  ends(link) { return [link, linked(link)]; }

  /** The spans that are drawn as the current link's. */
  get current() { return []; }

  boxes() {
    const isLinked = (box) => !box.mark.link && this.current.some((at) => same(at, box));
    return super.boxes().map((box) => (isLinked(box) ? { ...box, style: `${box.style}.linked` } : box));
  }

  anchorCommand(then = () => {}) {
    return command(" ", `Mark as ${this.base.layer.kind}`, () => {
      if (!this.spans.some((span) => same(span, this.at))) this.base.put();
      then();
    });
  }
}

/** Labelled spans for each anchor, as a predicate's arguments. `editor.focus` is the anchor. */
class Arguments extends Linking {
  get turnName() { return this.base.layer.kind; }
  get anchor() { return this.spans.find((span) => same(span, this.editor.focus)) ?? this.spans[0]; }
  get current() { return [this.anchor]; }
  get drawn() { return [...this.spans, ...this.of(this.anchor)]; }

  of(anchor) { return this.links.filter((mark) => same(linked(mark), anchor)).sort(outerFirst); }
  ends(link) { return [linked(link)]; }

  /** The arguments of the anchor that the selection touches. */
  get here() { return this.of(this.anchor).filter((mark) => overlap(mark, this.at)); }

  put(label) {
    const { at, anchor, here } = this;
    if (!anchor) return warn(`Mark a ${this.turnName} first, with Space.`);
    if (overlap(at, anchor)) return warn(`An argument cannot hold its own ${this.turnName}.`);
    this.editor.change((mark) => here.includes(mark), { kind: this.layer.kind, ...at, label, link: linkTo(anchor) });
  }

  remove() {
    const { here } = this;
    if (here.length) this.editor.change((mark) => here.includes(mark));
    else this.base.remove();
  }

  turn(step) { this.editor.focus = after(this.spans, this.spans.indexOf(this.anchor), step); }

  list() {
    const { editor } = this;
    return this.spans.map((anchor) => row(anchor === this.anchor, () => { editor.focus = anchor; },
      editor.text.quoted(anchor, "anchor"), this.of(anchor).map((mark) => el("span", pill(mark.label), " ", editor.text.quoted(mark)))));
  }

  commands() { return [this.anchorCommand(() => { this.editor.focus = this.at; }), ...super.commands()]; }
}

/** A label, or none, for each pair of anchors. `editor.focus` is the pair. */
class Pairs extends Linking {
  turnName = "pair";

  get pairs() { return this.spans.flatMap((a, k, all) => all.slice(k + 1).filter((b, n) => n < MOST_PARTNERS || this.between([a, b])).map((b) => [a, b])); }
  get place() { return Math.max(this.pairs.findIndex((pair) => pair.every((end, k) => same(end, this.editor.focus?.[k]))), 0); }
  get current() { return this.pairs[this.place] ?? []; }

  between([a, b]) { return this.links.find((mark) => this.ends(mark).every((end) => same(end, a) || same(end, b))); }

  choose(pair) { Object.assign(this.editor, { focus: pair, isOnLink: Boolean(pair) }); }

  put(label) {
    const pair = this.current;
    if (!pair.length) return warn(`Mark two ${this.base.layer.kind}s first, with Space.`);
    const old = this.between(pair);
    const [source, target] = old ? this.ends(old) : pair;
    this.editor.change((mark) => mark === old, { kind: this.layer.kind, ...edges(source), label, link: linkTo(target) });
    this.choose(pair);
  }

  advance() { this.choose(this.pairs[this.place + 1] ?? this.pairs[this.place]); }

  clear() {
    const old = this.between(this.current);
    this.editor.change((mark) => mark === old);
  }

  remove() { return this.editor.isOnLink ? this.clear() : this.base.remove(); }
  turn(step) { this.choose(after(this.pairs, this.place, step)); }

  list() {
    const { place, editor: { text } } = this;
    return this.pairs.map((pair, k) => {
      const said = this.between(pair);
      const [source, target] = said ? this.ends(said) : pair;
      return row(k === place, () => this.choose(pair), text.quoted(source), pill(said?.label), text.quoted(target));
    });
  }

  commands() {
    return [
      this.anchorCommand(),
      command("Backspace", this.editor.isOnLink ? "Clear the label" : "Remove mark", () => this.remove()),
      command("o", "Clear the pair's label", () => this.clear()),
    ];
  }
}

/** Directed links between a few of the spans. With a source in `editor.focus`, labels link it to
 * the selected span. With none, they label spans.
 */
class Links extends Linking {
  turnName = "link";

  get source() { return this.spans.find((span) => same(span, this.editor.focus)); }
  get task() { return this.source ? this.layer.task : this.base.task; }
  get mayAdd() { return !this.source && this.base.mayAdd; }
  get current() { return [this.source]; }
  get pointed() { return this.spans.findLast((span) => holds(span, this.at)); }
  get link() { return this.links.find((mark) => same(mark, this.source) && same(linked(mark), this.pointed)); }

  landing(unit) { return this.source ? super.landing(unit) : this.base.landing(unit); }

  put(label, adds) {
    const { source, pointed, link } = this;
    if (!source) return this.base.put(label, adds);
    if (!pointed || same(pointed, source)) return warn("First select the span that the link goes to.");
    this.editor.change((mark) => mark === link, { kind: this.layer.kind, ...edges(source), label, link: linkTo(pointed) });
    this.editor.focus = source;
  }

  advance() { if (this.link) this.editor.focus = null; }

  remove() {
    const { source, link } = this;
    if (!source) return this.base.remove();
    this.editor.change((mark) => mark === link);
    this.editor.focus = null;
  }

  choose(link) {
    if (!link) return;
    this.editor.select(linked(link));
    this.editor.focus = link;
  }

  turn(step) { this.choose(after(this.links, this.links.indexOf(this.link), step)); }

  list() {
    const { source, link, editor: { text } } = this;
    return [
      this.links.map((each) => row(each === link, () => this.choose(each), text.quoted(each), pill(each.label), "→", text.quoted(linked(each)))),
      source && !link && el("li.current", text.quoted(source), pill(), "→", el("span.far", "select the other end, and press a label")),
    ];
  }

  commands() {
    const start = () => {
      this.editor.focus = this.pointed;
      if (!this.pointed) warn("First select a marked span.");
    };
    const stop = () => { this.editor.focus = null; };
    return [
      this.source ? command(" ", "Stop linking", stop, "current") : command(" ", "Link from here", start),
      this.source && { ...command("Escape", "", stop), hidden: true },
      command("Backspace", this.source ? "Remove link" : "Remove mark", () => this.remove()),
    ];
  }
}

const TOOLS = { spans: Spans, nested: Nested, tokens: Tokens, partition: Partition, arguments: Arguments, pairs: Pairs, links: Links };

/** Each layer's tool rests on that of the layer before. */
export const toolFor = (editor, layers) => layers.reduce((base, layer) => new TOOLS[layer.layout](editor, layer, base), null);
