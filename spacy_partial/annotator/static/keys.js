// Commands: each has keys, and a button that shows them.

import { el, set } from "./dom.js";
import { clock, state } from "./server.js";

const LABEL_KEYS = "1234567890abfghijmrtvwxz";
const HUES = 8;
const SHOWN = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc", Backspace: "⌫", " ": "Space" };

/** As "y" or "Shift+ArrowLeft". On a keyboard with another script, a key counts by its position. */
export function keyName(event) {
  const digit = /^Digit(\d)$/.exec(event.code);
  const letter = /^[^ -~]$/.test(event.key) && /^Key([A-Z])$/.exec(event.code);
  if (event.key === "/") return "/";
  const key = (digit || letter || [null, event.key])[1];
  return (event.shiftKey ? "Shift+" : "") + (key.length === 1 ? key.toLowerCase() : key);
}

export function kbd(name) {
  const key = name.replace("Shift+", "");
  return el("kbd", name === key ? "" : "⇧", SHOWN[key] ?? (key.length === 1 ? key.toUpperCase() : key));
}

let last = Promise.resolve();
let waiting = 0;
let afterwards = () => {};
export const whenDone = (action) => { afterwards = action; };
export const isBusy = () => waiting > 0;

/** One thing at a time, so that a fast typist's keys each meet the state that the last one left. */
export function inTurn(action) {
  waiting += 1;
  document.body.dataset.busy = "true";
  last = last.then(action).then(afterwards).catch(reportError).finally(() => {
    waiting -= 1;
    document.body.dataset.busy = waiting > 0;
  });
}

/** Input is dropped while the server is away: it would answer questions that nobody has seen. */
export function onInput(action) {
  if (state.offline) return;
  clock.tick();
  inTurn(action);
}

let bindings = {};
export const isBound = (name) => name in bindings;
export const press = (name) => onInput(() => bindings[name]?.());

/** Of two commands with one key, the first has it. */
export function bind(commands) {
  bindings = Object.assign({}, ...commands.toReversed().map((each) => each?.keys));
}

/** A command is {keys: {name: action}, text, style}. A click presses the key under it. */
export function button({ keys, text, style = "" }) {
  const caps = Object.keys(keys).map((name) => set(kbd(name), { "data-key": name }));
  const node = set(el(`button.${style}`, caps, el("bdi", text)), { type: "button", tabindex: -1 });
  node.addEventListener("mousedown", (event) => event.preventDefault());
  node.addEventListener("click", (event) => {
    // The button belongs to what is on the screen, which a save in progress is about to replace.
    if (!isBusy()) press(event.target.dataset.key ?? caps[0].dataset.key);
  });
  return node;
}

export const command = (key, text, action, style) => ({ keys: { [key]: action }, text, style });

export const hue = (label) => `hue${Math.max(state.labels.indexOf(label), 0) % HUES}`;

/** A label keeps its key for good, so that fingers can learn it. */
export function labelCommands(action, prefix = "") {
  return state.labels.slice(0, LABEL_KEYS.length).map((label, k) =>
    command(prefix + LABEL_KEYS[k], label, () => action(label), `label.${hue(label)}`));
}
