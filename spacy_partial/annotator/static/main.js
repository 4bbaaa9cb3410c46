// The page: it switches views, draws the current one, and gives it the keys.
//
// A view has load(), draw() and commands(). It changes its own state, and is drawn again after.

import { byId, el, fill, notify, update, warn } from "./dom.js";
import { Editor } from "./editor.js";
import { bind, button, command, inTurn, isBound, isBusy, keyName, press, whenDone } from "./keys.js";
import { Progress, summary } from "./progress.js";
import { Questions } from "./questions.js";
import { call, clock, history, refreshStatus, state } from "./server.js";

const POLL = 500; // milliseconds
const VIEWS = { q: "Question", k: "List", d: "Dev set", p: "Progress" };

const views = {};
let [current, name] = [];

const page = {
  async show(key, load = true) {
    [current, name] = [views[key], key];
    window.history.replaceState(null, "", `#${key}`);
    if (load) await current.load();
  },
  back: () => page.show(name),
  find(phrase) {
    views.k.phrase = phrase;
    return page.show("k");
  },
  complete(number) {
    current = new Editor(page, number);
    return current.load();
  },
};

async function undo() {
  if (current.undo?.()) return;
  const last = history.pop();
  if (!last) return warn("This tab has nothing to undo.");
  const reply = await call("undo", { key: last.key });
  if (reply.error) return warn(reply.error);
  if (last.card) {
    await page.show(last.isList ? "k" : "q", false);
    current.reopen(last.card, reply.marks);
  } else {
    const { card } = await call("passage", { number: last.passage });
    await page.show(card.dev ? "d" : name, false);
    if (!card.dev) current = new Editor(page, card.number);
    current.open(card, last.marks);
  }
  notify("Undone. Answer it again.");
}

function draw() {
  if (!current) return;
  const { rows, adjusting } = current.commands();
  const tabs = Object.entries(VIEWS).map(([key, text]) => command(key, text, async () => {
    notify();
    await page.show(key);
    clock.restart();
  }, key === name ? "current" : ""));
  const all = [...rows, { commands: [...adjusting, command("u", "Undo", undo)], style: "quiet" }].filter(Boolean);
  const buttons = (commands) => commands.filter((each) => each && !each.hidden).map(button);
  update(byId("views"), buttons(tabs));
  fill(byId("view"), current.draw());
  update(byId("keys"), all.filter((row) => row.commands.some(Boolean)).map((row) =>
    el(`div.row.${row.style ?? ""}`, row.title && el("span.title", row.title), buttons(row.commands))));
  bind([...all.flatMap((row) => row.commands), ...tabs]);
  for (const node of document.querySelectorAll(".concordance .current, .passage :is(.asked, .selected, .caret), .links .current")) {
    node.scrollIntoView({ block: "nearest" });
  }
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || byId("dialog").open) return;
  if (event.key === "Shift") return;
  const key = keyName(event);
  if (isBound(key)) event.preventDefault();
  if (event.repeat && !key.includes("Arrow")) return; // a key held down must not answer
  press(key);
});

async function poll() {
  const shown = () => JSON.stringify([state.labels, state.dev, current.isLive && state, current.isWaiting && state.activity]);
  const before = shown();
  await refreshStatus();
  update(byId("status"), summary());
  if (current.isWaiting && !isBusy()) {
    inTurn(async () => {
      if (current.isWaiting) await current.load();
      clock.restart();
    });
  } else if (shown() !== before && !isBusy()) draw();
  setTimeout(poll, POLL);
}

whenDone(draw);
inTurn(async () => {
  await refreshStatus();
  document.title = `${state.folder} · annotate`;
  fill(byId("folder"), el("bdi", state.folder), el("small", state.task));
  Object.assign(views, { q: new Questions(page, false), k: new Questions(page, true), d: new Editor(page), p: new Progress() });
  const wanted = location.hash.slice(1);
  await page.show(Object.hasOwn(VIEWS, wanted) ? wanted : state.listed ? "k" : "q");
  clock.restart();
  poll();
});
