// Dialogs, and saving an answer, which may need one.

import { byId, el, fill, set, warn } from "./dom.js";
import { hue, kbd } from "./keys.js";
import { call, clock, state } from "./server.js";

const dialog = byId("dialog");
const MOST_LISTED = 10;

/** `build(finish)` returns the content, and what Enter does. Esc resolves to null. */
function open(build) {
  return new Promise((resolve) => {
    const finish = (value) => {
      dialog.close();
      fill(dialog);
      clock.tick();
      resolve(value);
    };
    const { content, verb, accept, keys = {} } = build(finish);
    const choice = (key, text, action) => Object.assign(el("button", kbd(key), text), { onclick: action, tabIndex: -1 });
    fill(dialog, content, el("div.row", choice("Enter", verb, accept), choice("Escape", "Cancel", () => finish(null))));
    dialog.oncancel = () => finish(null);
    dialog.onkeydown = (event) => {
      const action = { Enter: accept, Escape: () => finish(null), ...keys }[event.key];
      event.stopPropagation();
      if (!action || event.isComposing) return;
      event.preventDefault();
      if (!event.repeat || event.key !== "Enter") action();
    };
    dialog.showModal();
    (dialog.querySelector("input") ?? set(dialog, { tabindex: -1 })).focus();
  });
}

const field = (name) => set(el("input"), { "aria-label": name, dir: "auto", maxlength: 100, autocomplete: "off", spellcheck: "false" });

export function askPhrase(suggestion) {
  const input = Object.assign(field("Word or phrase"), { value: suggestion });
  const asked = open((finish) => ({
    content: [el("h2", "List the occurrences of"), input],
    verb: "Find",
    accept: () => finish(input.value.trim()),
  }));
  input.select();
  return asked;
}

/** Any label, found by typing a part of it. One that is not there yet can be added. */
export async function askLabel() {
  const label = await open((finish) => {
    const input = field("Label");
    const list = el("ul.choices");
    let found = [];
    let at = 0;
    const draw = (step = 0) => {
      const typed = input.value.trim();
      const place = (name) => name.toLowerCase().indexOf(typed.toLowerCase());
      const exact = (name) => name.toLowerCase() === typed.toLowerCase();
      found = state.labels.filter((name) => place(name) >= 0).sort((a, b) => exact(b) - exact(a) || place(a) - place(b));
      if (typed && !found.some(exact) && state.open_labels) found.push(typed);
      at = Math.max(Math.min(at + step, found.length - 1), 0);
      const first = Math.max(at + 1 - MOST_LISTED, 0);
      fill(list, found.slice(first, first + MOST_LISTED).map((name) => Object.assign(
        el(`li.${name === found[at] ? "current" : ""}`,
          state.labels.includes(name) ? el(`bdi.pill.${hue(name)}`, name) : ["Add the new label ", el("bdi.pill", name)]),
        { onclick: () => finish(name) })));
    };
    input.oninput = () => draw(-Infinity);
    draw();
    return {
      content: [el("h2", "Which label?"), input, list],
      verb: "Choose",
      accept: () => finish(found[at] ?? null),
      keys: { ArrowUp: () => draw(-1), ArrowDown: () => draw(1) },
    };
  });
  if (!label || state.labels.includes(label)) return label;
  const reply = await call("label", { label });
  if (reply.error) return warn(reply.error);
  state.labels = reply.labels;
  return label;
}

/** Resolves to the reply and the answer's key once it is on disk, or to nothing if it is not. */
export async function save(action, request) {
  const full = { ...request, key: crypto.randomUUID(), seconds: clock.seconds };
  let reply = await call(action, full);
  if (reply.earlier?.length) {
    const { error, earlier } = reply;
    const replace = await open((finish) => ({
      content: [el("h2", error), el("ul.earlier", earlier.map((said) => el("li", said))), el("p", "Undo brings back what you replace.")],
      verb: "Replace that with my new answer",
      accept: () => finish(true),
    }));
    if (!replace) return warn("Not saved. The earlier answer stands.");
    reply = await call(action, { ...full, replace: true });
  }
  if (reply.error) return warn(`Not saved. ${reply.error}`);
  clock.restart();
  return { ...reply, key: full.key };
}
