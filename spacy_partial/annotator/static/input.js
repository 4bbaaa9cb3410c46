// Commands, and the one gate through which keys and clicks reach them.
//
// Input acts at once on what is on the screen, or not at all. It is never kept for later, since it
// would then meet a question that nobody has seen.

import { byId, el, remark, set } from "./dom.js";
import { clock } from "./server.js";

const SHOWN = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc", Backspace: "⌫", " ": "Space" };

/** Milliseconds. Nobody takes in a new question within a `glance`. Within a `pause`, a key that
 * comes again is a double press, and keys that follow a stall are still meant for the old question.
 */
export const timing = { glance: 200, pause: 600, stall: 300 };

/** As "y" or "Shift+ArrowLeft". On a keyboard with another script, a key counts by its position. */
export function keyName(event) {
  if (event.key === "/") return "/";
  const isForeign = /^[^ -~]+$|^Dead$/.test(event.key);
  const byPosition = /^Digit(\d)$/.exec(event.code) ?? ((isForeign || !/^[a-z]$/i.test(event.key)) && /^Key([A-Z])$/.exec(event.code));
  const key = byPosition ? byPosition[1] : event.code === "Slash" && (isForeign || event.key === ".") ? "/" : event.key;
  return (event.shiftKey ? "Shift+" : "") + (key.length === 1 ? key.toLowerCase() : key);
}

export function kbd(name) {
  const key = name.replace("Shift+", "");
  return el("kbd", name === key ? "" : "⇧", SHOWN[key] ?? (key.length === 1 ? key.toUpperCase() : key));
}

const gate = {
  work: null, // the promise of what the server or a dialog is doing
  since: 0,
  stalled: false,
  held: false, // a drag is under way
  item: null,
  opensAt: 0,
  lastKey: null,
  repeatsAt: 0,
};
let redraw = () => {};
let timer;

export const whenDone = (action) => { redraw = action; };
export const isBusy = () => Boolean(gate.work || gate.held);
export const hold = (isHeld) => { gate.held = isHeld; };

function showState() {
  const left = Math.max(gate.opensAt, gate.repeatsAt) - performance.now();
  document.body.dataset.busy = Boolean(gate.work) || left > 0;
  clearTimeout(timer);
  if (left > 0) timer = setTimeout(showState, left + 1);
}

/** Each drawing says what is being answered. `isKnown` if it could be read before its turn. */
export function shown(item, { isWhole = false, isKnown = false } = {}) {
  if (item !== gate.item) {
    const now = performance.now();
    gate.item = item;
    gate.opensAt = now + (gate.stalled ? timing.pause : item && !isKnown ? timing.glance : 0);
    gate.repeatsAt = isWhole && gate.lastKey ? now + timing.pause : 0;
  }
  gate.stalled = false;
}

/** Does an action, which may return a promise, and draws its result. */
export function run(action) {
  const finish = () => {
    gate.work = null;
    redraw();
    showState();
  };
  const result = action();
  if (!(result instanceof Promise)) return finish();
  Object.assign(gate, { work: result.catch(reportError).then(finish), since: performance.now() });
  showState();
}

/** For the pointer, which aims at what it sees. */
export function act(action) {
  if (gate.work) return;
  Object.assign(gate, { lastKey: null, repeatsAt: 0 });
  clock.tick();
  run(action);
}

let bindings = {};
export const isBound = (name) => name in bindings;

/** Of two commands with one key, the first has it. */
export function bind(commands) {
  const live = commands.filter((each) => each && !each.disabled).toReversed();
  bindings = Object.fromEntries(live.flatMap((each) => Object.keys(each.keys).map((name) => [name, each])));
}

/** `at` is when the key went down. A command that `leaves` the question may wait for its turn. */
export function press(name, at) {
  const { keys, leaves } = bindings[name] ?? {};
  if (gate.held) return;
  if (gate.work) {
    if (leaves) gate.work.then(() => press(name, at));
    else gate.stalled ||= at - gate.since > timing.stall;
    return;
  }
  if (!keys) return;
  const isRepeat = name === gate.lastKey && at < gate.repeatsAt;
  if (!leaves && (at < gate.opensAt || isRepeat)) {
    if (isRepeat) gate.repeatsAt = at + timing.pause;
    if (!byId("notice").querySelector(".early")) remark(el("span.early", "A key came before this could be read, and was ignored."));
    return showState();
  }
  for (const old of byId("notice").querySelectorAll(".warning, .early")) old.remove();
  Object.assign(gate, { lastKey: leaves ? null : name, repeatsAt: 0 });
  clock.tick();
  run(keys[name]);
}

let clickedOn = null;

function keyButton(name, style, disabled, ...content) {
  const node = set(el(`button.${style}`, kbd(name), content), { type: "button", tabindex: -1, "data-key": name });
  node.disabled = Boolean(disabled);
  node.addEventListener("mousedown", (event) => event.preventDefault());
  node.addEventListener("click", (event) => {
    if (event.detail > 1 && clickedOn !== gate.item) return; // half of a double click
    clickedOn = gate.item;
    press(name, event.timeStamp);
  });
  return node;
}

/** A command is {keys: {name: action}, text, style}. Each of its keys is a button. */
export function button({ keys, text, style = "", disabled }) {
  const names = Object.keys(keys);
  if (names.length === 1) return keyButton(names[0], style, disabled, el("bdi", text));
  return el("span.keys", names.map((name) => set(keyButton(name, style, disabled), { "aria-label": `${text} ${name}` })), text);
}

export const command = (key, text, action, style) => ({ keys: { [key]: action }, text, style });

/** A command that does not apply stays in its place, so that no button moves under the mouse. */
export const onlyIf = (applies, each) => ({ ...each, disabled: !applies });

export const clickable = (node, action) => Object.assign(node, { onclick: () => act(action) });
