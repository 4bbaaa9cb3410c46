// The two views of questions: one in its passage, and a keyword-in-context list.

import { Answering } from "./answering.js";
import { askPhrase, save } from "./dialogs.js";
import { el, notify, warn } from "./dom.js";
import { command, onInput } from "./keys.js";
import { Sentence } from "./sentence.js";
import { call, history, state } from "./server.js";
import { inLanguage, indices, plain, words } from "./text.js";

const REACH = 40; // tokens on each side of a keyword; the row's width cuts them
const ROW_HEIGHT = 33;
const AROUND_LIST = 400; // pixels that the rest of the page needs
const HINT = "There is no model yet, so questions are guesses. For a quicker start, find a word that you know (/), or annotate a few whole passages (C).";

const placeOf = ({ question: q }) => [q.doc, q.kind, q.start, q.end, q.link].join();

export class Questions {
  constructor(page, isList) {
    Object.assign(this, { page, isList, cards: [], at: 0, phrase: "", answering: null });
  }

  get isWaiting() { return !this.answering; }

  async load() {
    const rows = Math.max(Math.min(Math.floor((innerHeight - AROUND_LIST) / ROW_HEIGHT), 20), 6);
    const reply = await call("questions", { count: this.isList ? rows : 1, find: this.phrase, by_keyword: this.isList });
    if (reply.error) warn(reply.error);
    const cards = reply.cards ?? [];
    if (!cards.length && this.phrase) {
      notify("No undecided occurrence of ", el("bdi.quoted", this.phrase), " is left.");
      this.phrase = "";
      return this.load();
    }
    this.cards = cards;
    this.turnTo(0);
  }

  turnTo(at) {
    this.at = at;
    const card = this.cards[at];
    this.answering = card && new (card.is_whole ? Sentence : Answering)(card, (...answer) => this.answer(card, ...answer));
  }

  /** The next unanswered row in this direction, going round; -1 if there is none. */
  nextOpen(step) {
    const n = this.cards.length;
    return this.cards.map((_, k) => (this.at + step * (k + 1) + n) % n).find((k) => !this.cards[k].said) ?? -1;
  }

  async answer(card, answer, said, about) {
    const reply = await save("answer", { question: card.question, ...answer });
    if (!reply) return;
    history.push({ key: reply.key, card, isList: this.isList });
    notify(el("span.saved", "Saved"), " ", el("bdi.quoted", about), ": ", el("bdi", said));
    Object.assign(card, { said, edges: card.is_whole ? null : this.answering.edges });
    this.remark(card, reply.marks);
    if (this.nextOpen(1) < 0) await this.load();
    else this.turnTo(this.nextOpen(1));
  }

  remark(card, marks) {
    for (const other of this.cards) if (other.question.doc === card.question.doc) other.marks = marks;
  }

  undo() {
    return Boolean(this.answering?.undo?.());
  }

  /** Show a question again, after its answer was undone. */
  reopen(card, marks) {
    const at = this.cards.findIndex((other) => placeOf(other) === placeOf(card));
    if (at >= 0) this.cards[at] = card;
    else this.cards = [card, ...(this.isList ? this.cards.slice(0, -1) : [])];
    this.remark(card, marks);
    this.turnTo(Math.max(at, 0));
  }

  draw() {
    if (!this.answering && state.failure) return el("section.card.empty", el("h1", "There are no questions"), el("p", "Progress says what went wrong."));
    if (!this.answering) {
      const working = state.activity !== "idle";
      return el("section.card.empty",
        el("h1", working ? "Choosing questions…" : "There is nothing left to ask"),
        el("p", working ? "They will appear here. Meanwhile you can annotate the dev set." : "Every place is decided or skipped. Start the command again with more texts to add them."));
    }
    const drawn = this.answering.draw();
    const card = Array.isArray(drawn) ? el("section.card", drawn) : drawn;
    card.classList.toggle("compact", this.isList);
    if (!this.isList) return [card, !state.listed && !state.warm && !state.scores?.rounds && el("p.lead.hint", HINT)];
    return [
      this.phrase && el("p.lead", "Occurrences of ", el("bdi.quoted", this.phrase)),
      el("ol.concordance", this.cards.map((each, k) => this.row(each, k))),
      card,
    ];
  }

  row(card, k) {
    const { tokens, question } = card;
    const [first, last] = k === this.at && !card.is_whole ? this.answering.edges : card.edges ?? indices(tokens, question);
    const before = el("span.before", el("span", plain(tokens.slice(Math.max(first - REACH, 0), first)).replace(/\s+/g, " ")));
    const key = el(`mark.${question.kind === "boundary" ? "gap" : ""}.${k === this.at ? "asked" : ""}`, plain(tokens.slice(first, last + 1)).trimEnd());
    const after = el("span.after", el("bdi", key), (tokens[last].gap + plain(tokens.slice(last + 1, last + REACH))).replace(/\s+/g, " "));
    const verdict = el("bdi.verdict", card.said ?? (card.is_whole ? "sentence" : question.proposal ? `${question.proposal}?` : ""));
    const row = el(`li.${k === this.at ? "current" : card.said ? "done" : "open"}`, inLanguage(el("span.line", before, after), tokens), verdict);
    if (!card.said) row.addEventListener("click", () => onInput(() => this.turnTo(k)));
    return row;
  }

  commands() {
    const card = this.cards[this.at];
    const find = command("/", "Find", async () => {
      const phrase = await askPhrase(card ? words(card.tokens, this.answering.place) : "");
      if (phrase) await this.page.find(phrase);
    });
    if (!card) return { rows: [], adjusting: [find] };
    const { rows, adjusting } = this.answering.commands();
    const step = (by) => () => this.turnTo(this.nextOpen(by));
    return {
      rows,
      adjusting: [
        this.isList && { keys: { ArrowUp: step(-1), ArrowDown: step(1) }, text: "Row" },
        ...adjusting,
        this.phrase && !this.answering.isAdjusted && command("Escape", "End search", () => this.page.find("")),
        find,
        command("c", "Whole passage", () => this.page.complete(card.question.doc)),
      ],
    };
  }
}
