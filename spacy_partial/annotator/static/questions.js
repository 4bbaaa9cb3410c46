// The views of questions: one in its passage, a keyword-in-context list, and the review.

import { askText } from "./dialogs.js";
import { count, el, emptyCard, notify, remark, warn } from "./dom.js";
import { clickable, command } from "./input.js";
import { brief } from "./labels.js";
import { formFor } from "./passages.js";
import { save } from "./saving.js";
import { selectable } from "./selection.js";
import { state, take } from "./server.js";
import { drawText, overlap } from "./text.js";

const REACH = 20; // words on each side of a keyword; the row's width cuts them
const ROW_HEIGHT = 33;
const AROUND_LIST = 460; // pixels that the rest of the page needs
const HINT = "There is no model yet, so questions are guesses. For a quicker start, find a word that you know (/), or annotate a few whole passages (C).";

const placeOf = ({ question: q }) => [q.task, q.doc, q.kind, q.start, q.end, q.link].join();

/** One question at a time. Each of `forms` holds a card, and keeps what was done to it. */
export class Questions {
  key = "q";
  forms = [];
  at = 0;

  constructor(page) { this.page = page; }

  get form() { return this.forms[this.at]; }
  get isWaiting() { return !this.form; }
  get holding() { return this.forms.filter((form) => !form.said).map((form) => form.card.number); }

  fetch() { return take("questions", { count: 1 }); }

  /** A question that is still to be answered keeps its edges and labels. */
  async load() {
    const { cards = [], error } = await this.fetch();
    if (error) warn(error);
    const touched = this.forms.filter((form) => !form.said && form.isTouched && !form.isWhole);
    const kept = (card) => touched.find((form) => placeOf(form.card) === placeOf(card));
    this.forms = cards.map((card) => Object.assign(kept(card) ?? this.formOf(card), { card }));
    this.at = 0;
  }

  formOf(card) {
    const form = formFor(card, (answer) => this.answer(form, answer));
    return form;
  }

  /** The next unanswered row in this direction, going round; -1 if there is none. */
  nextOpen(step) {
    const n = this.forms.length;
    return this.forms.map((_, k) => (this.at + step * (k + 1) + n) % n).find((k) => !this.forms[k].said) ?? -1;
  }

  async answer(form, answer) {
    const reply = await save(form.card, answer, this.key);
    if (!reply) return;
    form.said = reply.verdict;
    this.remark(form.card.number, reply);
    if (this.nextOpen(1) < 0) await this.load();
    else this.at = this.nextOpen(1);
  }

  /** Other questions about a passage show what has just been said of it. */
  remark(number, { shown, seen }) {
    for (const { card, isWhole } of this.forms) if (card.number === number && !isWhole) Object.assign(card, { shown, seen });
  }

  /** Show a question again, after its answer was undone. */
  reopen(card) {
    this.at = this.forms.findIndex((form) => placeOf(form.card) === placeOf(card));
    if (this.at < 0) [this.forms, this.at] = [[null, ...this.forms.slice(0, -1)], 0];
    this.forms[this.at] = this.formOf(card);
    this.remark(card.number, card);
  }

  drawEmpty() {
    if (state.failure) return emptyCard("There are no questions", "Progress says what went wrong.");
    if (state.activity !== "idle") return emptyCard("Choosing questions…", "They will appear here. Meanwhile you can annotate the dev set.");
    return emptyCard("There is nothing left to ask", "Every place is decided or skipped. Start the command again with more texts to add them.");
  }

  draw() {
    return this.form ? [this.form.draw(), !state.listed && !state.warm && !state.scores?.rounds && el("p.lead.hint", HINT)] : this.drawEmpty();
  }

  commands() {
    const { form, page } = this;
    const find = command("/", "Find", async () => {
      const phrase = await askText("List the occurrences of", "Find", form?.text.slice(form.selection));
      if (phrase) await page.find(phrase);
    });
    if (!form) return { rows: [], adjusting: [find] };
    const { rows, adjusting } = form.commands();
    return { rows, adjusting: [find, command("c", "Whole passage", () => page.open({ number: form.card.number })), ...adjusting] };
  }
}

export class List extends Questions {
  key = "k";
  phrase = "";

  /** A row can be read before its turn. */
  get isKnown() { return this.at > 0; }

  async fetch() {
    const rows = Math.max(Math.min(Math.floor((Math.min(innerHeight, 900) - AROUND_LIST) / ROW_HEIGHT), 20), 4);
    const reply = await take("questions", { count: rows, find: this.phrase, by_keyword: true });
    if (reply.cards?.length || !this.phrase) return reply;
    const phrase = el("bdi.quoted", this.phrase);
    if (reply.occurs) remark("Every occurrence of ", phrase, " is decided.");
    else remark(el("span.warning", phrase, reply.is_reading ? " was not found so far. Texts are still being added." : " was not found in the texts."));
    this.phrase = "";
    return this.fetch();
  }

  search(phrase) {
    notify();
    this.phrase = phrase;
  }

  draw() {
    if (!this.form) return this.drawEmpty();
    const card = this.form.draw();
    card.classList.add("compact");
    return [
      this.phrase && el("p.lead", "Occurrences of ", el("bdi.quoted", this.phrase)),
      el("ol.concordance", this.forms.map((form, k) => this.row(form, k))),
      card,
    ];
  }

  /** It is aligned on the words that were asked about, wherever the selection has gone since. */
  row(form, k) {
    const { text, selection, card: { question, about_span: aboutSpan }, isWhole } = form;
    const first = Math.max(text.words.findIndex((word) => word.end > question.start), 0);
    const [start, end] = [text.words[Math.max(first - REACH, 0)].start, (text.words[first + REACH] ?? text.all).end];
    const keyword = form.card.at_offset ? "keyword.cut" : "keyword";
    const styleOf = (cell) => (!isWhole && overlap(cell, selection) ? `${keyword}.${k === this.at ? "asked" : ""}` : "");
    const half = (name, part) => el(`span.${name}`, drawText(el("span"), text, { part, units: selection.units, cuts: [selection], styleOf }));
    const line = text.inLanguage(el(`span.line.${isWhole ? "whole" : ""}`, half("before", { start, end: question.start }), half("after", { start: question.start, end })));
    const verdict = el("bdi.verdict", form.said ?? (isWhole ? "sentence" : question.proposal ? `${brief(question.proposal)}?` : ""));
    const row = el(`li.${k === this.at ? "current" : form.said ? "done" : "open"}`, line, verdict);
    if (form.said) return row;
    const turn = () => { this.at = k; };
    clickable(aboutSpan ? verdict : row, turn);
    if (aboutSpan) {
      selectable(line, selection, (at, { isDrag }) => {
        turn();
        if (isDrag && at) form.select(at);
      });
    }
    return row;
  }

  commands() {
    const { rows, adjusting } = super.commands();
    if (!this.form) return { rows, adjusting };
    const step = (by) => () => { this.at = this.nextOpen(by); };
    const isLine = (each) => each?.keys?.ArrowUp;
    return {
      rows,
      adjusting: [
        { keys: { ArrowUp: step(-1), ArrowDown: step(1) }, text: "Row" },
        ...adjusting.filter((each) => !isLine(each)),
        this.phrase && !(this.form.isTouched && !this.form.isWhole) && command("Escape", "End search", () => this.page.find("")),
      ],
    };
  }
}

/** The marks that are likeliest to be wrong, and those that makers dispute. */
export class Review extends Questions {
  key = "r";

  async fetch() {
    const reply = await take("review");
    Object.assign(this, { left: reply.left, isWorking: reply.working });
    return reply;
  }

  draw() {
    if (this.form) return [el("p.lead", `${count(this.left ?? 1, "place")} to check, the likeliest mistakes first. Your answer overrules the marks there.`), this.form.draw()];
    if (state.failure) return this.drawEmpty();
    return this.isWorking
      ? emptyCard("Looking for doubtful marks…", "Each is judged by a model that has not seen its passage.")
      : emptyCard("There is nothing to review", "Doubtful marks and disputes appear here when there are more answers.");
  }
}
