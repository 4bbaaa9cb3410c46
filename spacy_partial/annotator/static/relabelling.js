// The view of the labels, in which they are added, renamed, merged and removed.

import { addLabel, askName, askText, confirm } from "./dialogs.js";
import { count, el, emptyCard, notify, warn } from "./dom.js";
import { clickable, command, onlyIf } from "./input.js";
import { labelsOf, pill } from "./labels.js";
import { call, refreshStatus, state } from "./server.js";

export class Labels {
  rows = [];
  at = 0;

  async load() {
    const { labels = [], error } = await call("labels");
    if (error) warn(error);
    this.rows = labels;
    this.at = Math.max(Math.min(this.at, labels.length - 1), 0);
  }

  /** With no `to`, the label is removed. The server counts first, and changes nothing until told. */
  async change({ task, label }, to) {
    const counts = await call("relabel", { task, label, to });
    if (counts.error) return warn(counts.error);
    const [verb, headline] = !to ? ["Remove", ["Remove ", pill(label), "?"]]
      : labelsOf(task).includes(to) ? ["Merge", ["Merge ", pill(label), " into ", pill(to), "?"]] : ["Rename", ["Rename ", pill(label), " to ", pill(to), "?"]];
    const touched = `This touches ${count(counts.marks, "mark")} of ${count(counts.answers, "answer")}, in ${count(counts.passages, "passage")}.`;
    const lost = counts.lost > 0 && ` ${count(counts.lost, "mark")} will say nothing any more, and will be dropped.`;
    if (!await confirm(headline, verb, el("p.touched", touched, lost), verb !== "Rename" && el("p", "Undo does not take this back."))) return;
    const { error } = await call("relabel", { task, label, to, apply: true });
    if (error) return warn(error);
    await refreshStatus();
    notify(el("span.saved", "Saved"), ` the change to ${count(counts.marks, "mark")}.`);
    await this.load();
  }

  draw() {
    if (!this.rows.length) return emptyCard("There are no labels", state.open_labels ? "Press A to add one." : "This task needs none.");
    const hasTasks = Object.keys(state.label_sets).length > 1;
    const row = ({ task, label, marks }, k) => clickable(
      el(`li.${k === this.at ? "current" : ""}`, el("span", pill(label), hasTasks && el("span.far", ` ${task}`)), count(marks, "mark")), () => { this.at = k; });
    return [!state.open_labels && el("p.lead", "The labels of this task are fixed."), el("ol.label-list", this.rows.map(row))];
  }

  commands() {
    if (!state.open_labels) return { rows: [], adjusting: [] };
    const row = this.rows[this.at];
    const others = row ? labelsOf(row.task).filter((label) => label !== row.label) : [];
    const into = (ask) => async () => {
      const to = await ask();
      if (to && to !== row.label) await this.change(row, to);
    };
    const add = async () => {
      const tasks = Object.keys(state.label_sets);
      const task = tasks.length > 1 ? await askName("For which task?", tasks) : tasks[0];
      const label = task && await askText("A new label", "Add");
      if (label && await addLabel(task, label)) await this.load();
    };
    const step = (by) => () => { this.at = Math.max(Math.min(this.at + by, this.rows.length - 1), 0); };
    return {
      rows: [{
        commands: [
          onlyIf(row, command("Enter", "Rename…", into(() => askText("The new name", "Continue", row.label)))),
          onlyIf(others.length, command("m", "Merge into…", into(() => askName("Merge into", others, { draw: pill })))),
          onlyIf(row, command("Backspace", "Remove…", () => this.change(row))),
          command("a", "Add…", add),
        ],
      }],
      adjusting: [{ keys: { ArrowUp: step(-1), ArrowDown: step(1) }, text: "Label" }],
    };
  }
}
