// The views that show one card: the dev set, and whatever was opened from another view.

import { Answering } from "./answering.js";
import { count, el, emptyCard, warn } from "./dom.js";
import { Editor } from "./editor.js";
import { command } from "./input.js";
import { save } from "./saving.js";
import { call, state, take } from "./server.js";

/** What takes the answer to a card. `send(answer)` saves it. */
export const formFor = (card, send) => new (card.question && !card.is_whole ? Answering : Editor)(card, send);

/** The held-out passages, one after another. */
export class DevSet {
  form = null;

  get holding() { return this.form ? [this.form.card.number] : []; }

  async load() {
    const { card, error } = await take("passage");
    if (error) return warn(error);
    this.reopen(card);
  }

  reopen(card) {
    this.form = card && formFor(card, async (answer) => {
      if (await save(card, answer, "d")) await this.load();
    });
  }

  draw() {
    return this.form?.draw() ?? emptyCard("No held-out passage is left", `The dev set has ${count(state.dev, "passage")}.`);
  }

  commands() { return this.form?.commands() ?? { rows: [], adjusting: [] }; }
}

/** A whole passage, a draft or an earlier answer. Saving it, or Esc, leads back. */
export class Opened {
  constructor(page, card) {
    Object.assign(this, { page, card, holding: [card.number] });
    this.form = formFor(card, async (answer) => {
      if (await save(card, answer, page.name)) await page.back();
    });
  }

  /** `wanted` is {key} for an answer, {number} for a passage, or {question}. */
  static async fetch(page, wanted) {
    const { card, error } = await call("open", wanted);
    return error ? warn(error) : new Opened(page, card);
  }

  draw() {
    const { answer } = this.card;
    const maker = answer?.by ? [el("bdi", answer.by), " answered: "] : "The answer was: ";
    return [answer && el("p.lead.was", maker, el("bdi.said", answer.said), answer.state === "stands" ? ". A new answer takes its place." : ` (${answer.state}).`), this.form.draw()];
  }

  commands() {
    const { rows, adjusting } = this.form.commands();
    const back = command("Escape", "Back", () => this.page.back());
    return { rows, adjusting: [...adjusting.filter((each) => !each?.resets), back] };
  }
}
