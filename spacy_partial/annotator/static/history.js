// Every answer, the latest first, to find, open, withdraw or restore. Drafts come before them.

import { askName, askText } from "./dialogs.js";
import { count, el, emptyCard, notify, set, warn } from "./dom.js";
import { clickable, command, onlyIf } from "./input.js";
import { pill } from "./labels.js";
import { record } from "./saving.js";
import { call, state } from "./server.js";

const ROWS = 50;

const isUndone = (row) => ["withdrawn", "changed"].includes(row?.state);
const when = (at) => new Date(`${at.replace(" ", "T")}Z`).toLocaleString([], { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23" });

export class History {
  filters = {};
  skip = 0;
  rows = [];
  at = 0;

  constructor(page) { this.page = page; }

  get isFiltered() { return Object.values(this.filters).some(Boolean); }

  async load() {
    const reply = await call("history", { ...this.filters, skip: this.skip, count: ROWS });
    if (reply.error) return warn(reply.error);
    Object.assign(this, { total: reply.total, people: reply.people, rows: [...(this.isFiltered || this.skip ? [] : reply.drafts), ...reply.answers] });
    this.at = Math.max(Math.min(this.at, this.rows.length - 1), 0);
  }

  turnTo(skip, filters = this.filters) {
    Object.assign(this, { skip, filters, at: 0 });
    return this.load();
  }

  open({ key, number, question }) { return this.page.open(key ? { key } : { number, question }); }

  async withdraw({ key, state: was }) {
    const action = isUndone({ state: was }) ? "redo" : "withdraw";
    const reply = await call(action, { key });
    if (reply.error) return warn(reply.error);
    const back = action === "withdraw" ? ["redo", key] : reply.displaced ? ["redo", reply.displaced] : ["withdraw", key];
    record({ view: "h", undo: back, redo: [action, key] });
    notify(el("span.saved", action === "redo" ? "Restored" : "Withdrawn"), " ", el("bdi.said", reply.said));
    await this.load();
  }

  row(each, k) {
    const [before, here, after] = each.excerpt;
    const row = el(`li.${each.state.replace(" ", "-")}.${k === this.at ? "current" : ""}`,
      el("span.when", each.at && when(each.at), each.by && el("bdi.maker", each.by)),
      el("span.what", el("bdi.said", each.said), set(el("bdi.excerpt", before, el("b", here), after), { lang: state.lang })),
      el("span.state", each.state !== "stands" && el("span.badge", each.state)));
    return clickable(row, () => (k === this.at ? this.open(each) : void (this.at = k)));
  }

  draw() {
    const { find, label, by } = this.filters;
    const about = [label && [" with the label ", pill(label)], by && [" by ", el("bdi.quoted", by)], find && [" in passages that hold ", el("bdi.quoted", find)]];
    if (!this.rows.length && !this.isFiltered) return emptyCard("There are no answers yet", "Every answer will be listed here, to change or to withdraw.");
    const part = this.total > ROWS && `. These are ${(this.skip + 1).toLocaleString("en")} to ${Math.min(this.skip + ROWS, this.total).toLocaleString("en")}, the latest first.`;
    return [el("p.lead", count(this.total, "answer"), about, part), this.rows.length > 0 && el("ol.history", this.rows.map((each, k) => this.row(each, k)))];
  }

  commands() {
    const row = this.rows[this.at];
    const filter = (name, ask) => async () => {
      const value = await ask();
      if (value !== null) await this.turnTo(0, { ...this.filters, [name]: value });
    };
    const step = (by) => () => { this.at = Math.max(Math.min(this.at + by, this.rows.length - 1), 0); };
    const page = (by) => () => (this.skip + by >= 0 && this.skip + by < this.total ? this.turnTo(this.skip + by) : null);
    return {
      rows: [{
        commands: [
          onlyIf(row, command("Enter", "Open, to see or change", () => this.open(row), "yes")),
          onlyIf(row?.key, command("Backspace", isUndone(row) ? "Restore" : "Withdraw", () => this.withdraw(row))),
          command("/", "Search", filter("find", () => askText("Answers in passages that hold", "Search", this.filters.find))),
          command("l", "By label", filter("label", () => askName("Answers with the label", Object.values(state.label_sets).flat(), { draw: pill }))),
          this.people?.length > 0 && command("b", "By person", filter("by", () => askName("Answers by", this.people))),
          onlyIf(this.isFiltered, command("Escape", "Show all", () => this.turnTo(0, {}))),
        ],
      }],
      adjusting: [
        { keys: { ArrowUp: step(-1), ArrowDown: step(1) }, text: "Row" },
        { keys: { ArrowLeft: page(-ROWS), ArrowRight: page(ROWS) }, text: "Later, earlier" },
      ],
    };
  }
}
