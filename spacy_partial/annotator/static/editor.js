// Marking all that a passage or a sentence holds. `marks` is what is drawn, and what is saved.

import { askLabel } from "./dialogs.js";
import { count, el, joined, notify, warn } from "./dom.js";
import { command } from "./input.js";
import { labelCommands, pill, toggled } from "./labels.js";
import { saveDraft } from "./saving.js";
import { Selection, cellAt, selectable } from "./selection.js";
import { state } from "./server.js";
import { Text, drawPassage, edges, holds, outerFirst, overlap, same } from "./text.js";
import { toolFor } from "./tools.js";

const asSent = ({ kind, start, end, label, link, options }) => ({ kind, start, end, label, link, options });

export class Editor {
  isWhole = true;

  /** `send(answer)` saves. A card with a question is about that question's sentence. */
  constructor(card, send) {
    const { question } = card;
    const text = new Text(card.tokens.filter((token) => !question || overlap(token, question)));
    const layers = state.layers.filter((layer) => !question || layer.task === question.task);
    Object.assign(this, { card, send, text, steps: [], undone: [], focus: null, picked: null, isOnLink: false, either: null });
    this.tool = toolFor(this, layers);
    this.selection = new Selection(text, text[this.tool.unit][0], this.tool.unit);
    const starting = (marks) => this.tool.starting(marks.filter((mark) => !question || holds(question, mark))).map(asSent);
    this.stored = starting(card.shown);
    this.marks = card.draft ? starting(card.draft) : card.given?.length ? starting(card.given) : this.stored;
    this.select(this.tool.landing(edges(this.selection)));
    if (!this.tool.task) this.move(1); // there is nothing to cut before the first letter
  }

  get isTouched() { return this.marks !== this.stored; }

  select(at, isBackward = false) {
    this.selection.set(at, isBackward);
    Object.assign(this, { picked: at, isOnLink: false, either: null });
  }

  move(step) {
    const unit = this.selection.neighbour(step);
    if (unit) this.select(this.selection.unit === this.tool.unit ? this.tool.landing(unit) : unit);
  }

  extend(step) {
    this.selection.extend(step);
    Object.assign(this, { isOnLink: false, either: null });
  }

  /** The next mark, from the outside in. */
  pick(step) {
    const marks = this.tool.drawn.toSorted(outerFirst);
    const k = same(this.picked, this.selection) ? marks.indexOf(this.picked) : -1;
    const near = step > 0 ? marks.find((mark) => mark.start >= this.selection.start) : marks.findLast((mark) => mark.start <= this.selection.start);
    if (marks.length) this.select(k < 0 && near ? near : marks.at((Math.max(k, -Math.max(step, 0)) + step) % marks.length));
  }

  changeLine(step) {
    const root = document.querySelector(".editor .passage");
    const { x, y, height } = root.querySelector(".selected, .caret").getClientRects()[0];
    const unit = this.selection.around(cellAt(root, x + 1, y + height / 2 + step * parseFloat(getComputedStyle(root).lineHeight)));
    if (unit) this.select(this.tool.landing(unit));
  }

  snapshot() { return { marks: this.marks, focus: this.focus, at: edges(this.selection) }; }

  /** Links go with the spans that they rest on. */
  change(isGone, ...added) {
    const marks = [...this.marks.filter((mark) => !isGone(mark)), ...added];
    if (!added.length && marks.length === this.marks.length) return;
    const stands = (end) => marks.some((mark) => !mark.link && same(mark, end));
    this.steps.push(this.snapshot());
    Object.assign(this, { marks: marks.filter((mark) => !mark.link || this.tool.ends(mark).every(stands)), picked: added.at(-1), undone: [] });
    notify();
    this.keep();
  }

  keep() {
    this.card.draft = this.isTouched ? this.marks : null;
    saveDraft(this.card, this.card.draft);
  }

  /** Take back, or do again, a step that is not saved yet. Says whether there was one. */
  undo() { return this.restore(this.steps, this.undone); }
  redo() { return this.restore(this.undone, this.steps); }

  restore(from, to) {
    if (!from.length) return false;
    to.push(this.snapshot());
    const { at, ...rest } = from.pop();
    Object.assign(this, rest).select(at);
    this.keep();
    return true;
  }

  /** Each label of an "either" goes on the mark at once, so that nothing is left to lose. */
  label(label, adds = false) {
    if (!this.either) {
      this.tool.put(label, adds);
      return this.tool.advance();
    }
    const labels = toggled(this.either, label);
    if (!labels.length) return;
    this.either = labels;
    this.tool.put(labels.toSorted().join("|"));
  }

  endEither() {
    if (!this.either.length) return warn("First press each label that may be right.");
    this.either = null;
    this.tool.advance();
  }

  finish() {
    const missing = this.tool.missing();
    return missing ? warn(`Not saved. ${missing}`) : this.send({ verdict: "yes", marks: this.marks });
  }

  get purpose() {
    if (this.card.question) return "Here a whole sentence teaches more for its time than single questions. Unmarked words count as outside.";
    return this.card.dev
      ? `For the dev set, which has ${count(state.dev, "passage")}. It is drawn at random, and never trained on.`
      : "For training. The model chose this passage, so it would bias the dev set.";
  }

  draw() {
    const { text, selection, tool, card } = this;
    const cursor = tool.task ? "selected" : "caret";
    const boxes = tool.boxes().map((box) => (box.mark === this.picked && tool.mayAdd ? { ...box, style: `${box.style}.picked` } : box));
    const passage = drawPassage(text, { units: selection.units, boxes, cuts: [selection], styleOf: (cell) => (overlap(cell, selection) ? cursor : "") });
    selectable(passage, selection, (at, how) => {
      if (how.box) this.select(how.box.mark);
      else if (at) tool.point(at, { ...how, isDrag: how.isDrag || selection.unit !== tool.unit });
    });
    const isHint = (mark) => overlap(mark, text.all) && tool.task && !mark.pairs && !mark.options && mark.kind !== "complete" && !state.layers.some(({ kind }) => kind === mark.kind);
    const hints = card.shown.filter(isHint).map((mark) => mark.said);
    return el(`section.card.editor.of-${tool.layer.layout}`,
      el("h1", card.instruction, card.draft && el("span.badge", "draft")),
      el("p.lead", this.purpose),
      passage,
      this.either && el("p.gathered", "Either of these: ", this.either.length ? joined(this.either.map(pill), " or ") : "press each label that may be right."),
      el("ul.links", tool.list?.()),
      hints.length > 0 && el("p.lead.said", "Said earlier, and replaced when you save: ", joined(hints, "; ")));
  }

  commands() {
    const { tool, selection, either } = this;
    const { task } = tool;
    const typed = command("l", "Other label…", async () => {
      const label = await askLabel(task);
      if (label) this.label(label);
    });
    const vertical = (step) => () => {
      this.either = null;
      if (tool.turn) tool.turn(step);
      else this.changeLine(step);
    };
    const jump = (k) => () => this.select(tool.landing(selection.units.at(k)));
    const enter = either ? command("Enter", "Use these labels", () => this.endEither(), "yes") : command("Enter", "Save: nothing is missing", () => this.finish(), "yes");
    return {
      rows: [
        { commands: [enter, ...tool.commands()] },
        task && { title: tool.mayAdd && "Label", commands: [...labelCommands(task, (label) => this.label(label)), typed] },
        tool.mayAdd && { title: "Also", commands: labelCommands(task, (label) => this.label(label, true), "Shift+") },
      ],
      adjusting: [
        { keys: selection.arrows((step) => this.move(step)), text: "Move" },
        task && { keys: selection.arrows((step) => this.extend(step), "Shift+"), text: "Select" },
        { keys: { ArrowUp: vertical(-1), ArrowDown: vertical(1) }, text: (tool.turnName ?? "line").replace(/^./, (first) => first.toUpperCase()) },
        task && command("Tab", "Next mark", () => this.pick(1)),
        { keys: { Home: jump(0), End: jump(-1), "Shift+Tab": () => this.pick(-1) }, hidden: true },
        tool.unit === "words" && selection.unitCommand(),
        task && command("e", "Either of…", () => { this.either = either ? null : []; }, either ? "current" : ""),
        either && { ...command("Escape", "", () => { this.either = null; }), hidden: true },
        (this.card.question || this.card.dev) && command("s", "Skip", () => this.send({ verdict: "skip" })),
      ],
    };
  }
}
