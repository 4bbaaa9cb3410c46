// A question about a whole sentence: the passage editor, on that sentence alone.

import { count } from "./dom.js";
import { Editor } from "./editor.js";
import { overlap, words } from "./text.js";

export class Sentence extends Editor {
  /** `send(answer, said, about)` saves, as for `Answering`. */
  constructor(card, send) {
    super(null);
    this.send = send;
    const [tokens, marks] = [card.tokens, card.marks].map((all) => all.filter((each) => overlap(each, card.question)));
    this.open({ ...card, tokens, marks }, this.known({ tokens, marks }));
  }

  get place() { return this.selected; }
  get purpose() { return "Here a whole sentence teaches more for its time than single questions. Unmarked words count as outside."; }

  finish(marks) {
    const about = `${words(this.tokens.slice(0, 5), this.card.question)}${this.tokens.length > 5 ? "…" : ""}`;
    if (!marks) return this.send({ verdict: "skip" }, "skipped", about);
    return this.send({ verdict: "yes", found: marks }, marks.length ? count(marks.length, "span") : "none", about);
  }
}
