// Labels: their colours and their keys.

import { el } from "./dom.js";
import { command } from "./input.js";
import { state } from "./server.js";

const KEYS = "1234567890abfijmtvxz";
const HUES = 8;
const MOST_SHOWN = 3;

export const labelsOf = (task) => state.label_sets[task];
export const members = (label) => label?.split("|") ?? [];

export function hue(label) {
  const all = Object.values(state.label_sets).flat();
  const [first] = members(label);
  const place = all.includes(first) ? all.indexOf(first) : all.indexOf(first?.replace(/^[BI]-/, ""));
  return place < 0 ? "plain" : `hue${place % HUES}`;
}

/** A long set, such as what is left after a no, is cut short. */
export function brief(label) {
  const all = members(label);
  return all.length > MOST_SHOWN + 1 ? `${all.slice(0, MOST_SHOWN).join("|")}|+${all.length - MOST_SHOWN}` : label;
}

export const pill = (label) => el(`bdi.pill.${hue(label)}`, label ? brief(label) : "?");

export const toggled = (labels, label) => (labels.includes(label) ? labels.filter((other) => other !== label) : [...labels, label]);

/** A label keeps its key, so that fingers can learn it. */
export function labelCommands(task, action, prefix = "") {
  return labelsOf(task).slice(0, KEYS.length).map((label, k) => command(prefix + KEYS[k], label, () => action(label), `label.${hue(label)}`));
}
