// Saving answers and drafts, and what this tab can undo and redo.

import { confirm } from "./dialogs.js";
import { el, notify, warn } from "./dom.js";
import { call, clock, newKey, state } from "./server.js";

const UNDOABLE = 1000;
const LARGEST_KEPT_ALIVE = 10_000; // characters; a browser sends only so much from a closing page

/** Deeds, which outlive a reload. Each has the `view` that it was done in, and for `undo` and
 * `redo` an action with an answer's key.
 */
class Stack {
  constructor(name) { this.name = name; }

  get place() { return [this.name, state.id, state.me].join(" "); }
  get deeds() { return JSON.parse(sessionStorage.getItem(this.place) ?? "[]"); }
  set deeds(deeds) { sessionStorage.setItem(this.place, JSON.stringify(deeds.slice(-UNDOABLE))); }

  push(deed) { this.deeds = [...this.deeds, deed]; }

  pop() {
    const { deeds } = this;
    const last = deeds.pop();
    this.deeds = deeds;
    return last;
  }
}

export const [done, undone] = [new Stack("done"), new Stack("undone")];

export function record(deed) {
  done.push(deed);
  undone.deeds = [];
}

let drafts = Promise.resolve();
let stamp = 0;

/** With no marks, the draft is dropped. Requests may overtake each other, so each has a stamp. */
export function saveDraft(card, marks) {
  stamp = Math.max(stamp + 1, Date.now());
  const request = { number: card.number, question: card.question, marks, stamp };
  const sent = call("draft", request, { keepalive: JSON.stringify(request).length < LARGEST_KEPT_ALIVE });
  drafts = Promise.all([drafts, sent.then(({ error }) => error && warn(`The draft is not saved. ${error}`))]).then(() => {});
}

export const draftsSaved = () => drafts;

/** Resolves to the reply once the answer is on disk, or to nothing if it is not. */
export async function save(card, answer, view) {
  const action = card.question ? "answer" : "complete";
  const { question, number, seen, changes } = card;
  const request = { question, number, seen, changes, ...answer, key: newKey(), seconds: clock.seconds };
  notify("Saving…");
  await drafts;
  let reply = await call(action, request);
  if (reply.earlier?.length) {
    const earlier = el("ul.earlier", reply.earlier.map((said) => el("li", said)));
    if (!await confirm(reply.error, "Replace that with my new answer", earlier, el("p", "Undo brings back what you replace."))) {
      return warn("Not saved. The earlier answer stands.");
    }
    reply = await call(action, { ...request, replace: true });
  }
  if (reply.error) return warn(`Not saved. ${reply.error}`);
  notify(el("span.saved", "Saved"), " ", el("bdi.said", reply.said));
  record({ view, undo: ["undo", request.key], redo: ["redo", request.key] });
  clock.restart();
  return reply;
}
