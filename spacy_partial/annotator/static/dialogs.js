// Dialogs. Each resolves to what was chosen, or to null.

import { byId, el, fill, set, warn } from "./dom.js";
import { kbd, timing } from "./input.js";
import { labelsOf, pill } from "./labels.js";
import { call, clock, refreshStatus, state } from "./server.js";

const dialog = byId("dialog");
const MOST_LISTED = 10;

/** `build(finish)` returns the content, and what Enter does. */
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

/** The second press of a double Enter confirms nothing. */
export function confirm(headline, verb, ...content) {
  const readAt = performance.now() + timing.glance;
  return open((finish) => ({ content: [el("h2", headline), content], verb, accept: () => performance.now() >= readAt && finish(true) }));
}

export function askText(headline, verb, suggestion = "") {
  const input = Object.assign(field(headline), { value: suggestion });
  const asked = open((finish) => ({ content: [el("h2", headline), input], verb, accept: () => finish(input.value.trim()) }));
  input.select();
  return asked;
}

/** One of the names, found by typing a part of it. With `mayAdd`, it may be a new one. */
export function askName(headline, names, { draw = (name) => el("bdi", name), mayAdd = false } = {}) {
  return open((finish) => {
    const input = field(headline);
    const list = el("ul.choices");
    let found = [];
    let at = 0;
    const redraw = (step = 0) => {
      const typed = input.value.trim();
      const place = (name) => name.toLowerCase().indexOf(typed.toLowerCase());
      const exact = (name) => name.toLowerCase() === typed.toLowerCase();
      found = names.filter((name) => place(name) >= 0).sort((a, b) => exact(b) - exact(a) || place(a) - place(b));
      if (typed && !found.some(exact) && mayAdd) found.push(typed);
      at = Math.max(Math.min(at + step, found.length - 1), 0);
      const first = Math.max(at + 1 - MOST_LISTED, 0);
      fill(list, found.slice(first, first + MOST_LISTED).map((name) => Object.assign(
        el(`li.${name === found[at] ? "current" : ""}`, !names.includes(name) && "Add the new label ", draw(name)),
        { onclick: () => finish(name) })));
    };
    input.oninput = () => redraw(-Infinity);
    redraw();
    return {
      content: [el("h2", headline), input, list],
      verb: "Choose",
      accept: () => finish(found[at] ?? null),
      keys: { ArrowUp: () => redraw(-1), ArrowDown: () => redraw(1) },
    };
  });
}

export async function addLabel(task, label) {
  const reply = await call("label", { task, label });
  if (reply.error) return warn(reply.error);
  await refreshStatus();
  return label;
}

/** Any label of the task. One that is not there yet is added. */
export async function askLabel(task) {
  const label = await askName("Which label?", labelsOf(task), { draw: pill, mayAdd: state.open_labels });
  return !label || labelsOf(task).includes(label) ? label : addLabel(task, label);
}
