// The page: it switches views, draws the current one, and gives it the keys.
//
// A view has load(), draw() and commands(), and `form` if something in it is being answered. It
// changes its own state, and is drawn again after.

import { byId, el, fill, notify, update, warn } from "./dom.js";
import { History } from "./history.js";
import { bind, button, command, isBound, isBusy, keyName, press, run, shown, whenDone } from "./input.js";
import { DevSet, Opened } from "./passages.js";
import { Progress, summary } from "./progress.js";
import { List, Questions, Review } from "./questions.js";
import { Labels } from "./relabelling.js";
import { done, draftsSaved, undone } from "./saving.js";
import { call, clock, refreshStatus, state } from "./server.js";

const POLL = 500; // milliseconds
const VIEWS = { q: "Question", k: "List", d: "Dev set", r: "Review", h: "History", g: "Labels", p: "Progress" };

const views = {};
let current;

const page = {
  name: null,

  /** The address keeps the view and what was opened from it, for a reload. */
  turnTo(name, view = views[name], wanted = null) {
    [this.name, current] = [name, view];
    history.replaceState(wanted, "", `#${name}`);
  },
  async show(name) {
    await draftsSaved();
    this.turnTo(name);
    await current.load();
  },
  back: () => page.show(page.name),
  find(phrase) {
    views.k.search(phrase);
    return this.show("k");
  },
  async open(wanted) {
    await draftsSaved();
    const opened = await Opened.fetch(this, wanted);
    if (opened) this.turnTo(this.name, opened, wanted);
  },
};

/** Undo or redo: first a step in the editor, and then this tab's deeds. */
function step(direction, from, to) {
  if (current.form?.[direction]?.()) return;
  const deed = from.pop();
  if (!deed) return warn(`This tab has nothing to ${direction}. History (H) has every answer.`);
  const [action, key] = deed[direction];
  return draftsSaved().then(() => call(action, { key })).then(async ({ error, said }) => {
    if (error) return warn(error);
    to.push(deed);
    if (direction === "undo" && deed.view !== "h") await reopen(key, deed.view);
    else await page.show(deed.view);
    notify(el("span.saved", direction === "undo" ? "Undone" : "Redone"), " ", el("bdi.said", said));
  });
}

/** An undone answer is shown as it was given, in the view that it was given in. A whole passage
 * or sentence becomes a draft again.
 */
async function reopen(key, name) {
  const { card } = await call("open", { key });
  const view = views[name];
  const belongs = view instanceof Questions ? card.question : view instanceof DevSet;
  page.turnTo(name, belongs ? view : new Opened(page, card), belongs ? null : { key });
  if (belongs) view.reopen(card);
  if (current.form.isWhole && current.form.isTouched) current.form.keep();
}

function draw() {
  if (!current) return;
  const { rows, adjusting } = current.commands();
  const leaving = (...given) => ({ ...command(...given), leaves: true });
  const tabs = Object.entries(VIEWS).map(([name, text]) => leaving(name, text, async () => {
    notify();
    await page.show(name);
    clock.restart();
  }, name === page.name ? "current" : ""));
  const steps = [leaving("u", "Undo", () => step("undo", done, undone)), leaving("Shift+u", "Redo", () => step("redo", undone, done))];
  const all = [...rows, { commands: [...steps, ...adjusting], style: "quiet" }].filter(Boolean);
  const buttons = (commands) => commands.filter((each) => each && !each.hidden).map(button);
  update(byId("views"), buttons(tabs));
  redrawView();
  update(byId("keys"), all.filter((row) => row.commands.some(Boolean)).map((row) =>
    el(`div.row.${row.style ?? ""}`, row.title && el("span.title", row.title), buttons(row.commands))));
  bind([...all.flatMap((row) => row.commands), ...tabs]);
  shown(current.form ?? null, { isWhole: current.form?.isWhole, isKnown: current.isKnown });
}

/** Lists stay scrolled as they were, as far as that keeps the current row in sight. */
function redrawView() {
  const scrolling = () => [byId("view"), ...document.querySelectorAll("main :is(ol, .links, .compact)")];
  const tops = new Map(scrolling().map((node) => [node.className, node.scrollTop]));
  fill(byId("view"), current.draw());
  for (const node of scrolling()) node.scrollTop = tops.get(node.className) ?? 0;
  for (const inSight of ["li.current", ".passage :is(.asked, .selected, .caret)"]) {
    for (const node of document.querySelectorAll(`main ${inSight}`)) node.scrollIntoView({ block: "nearest" });
  }
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || byId("dialog").open) return;
  if (event.key === "Shift") return;
  const key = keyName(event);
  if (isBound(key)) event.preventDefault();
  if (event.repeat && !key.includes("Arrow")) return; // a key held down must not answer
  press(key, event.timeStamp);
});

async function poll() {
  const drawn = () => JSON.stringify([state.label_sets, state.dev, current.isLive && state, current.isWaiting && [state.activity, state.failure]]);
  const before = drawn();
  await refreshStatus(current.holding);
  update(byId("status"), summary());
  // Another tab may have been given these passages while this one was asleep.
  const isStale = state.displaced && current.load && !current.form?.isTouched;
  if (!isBusy() && (current.isWaiting || isStale)) run(() => current.load().then(() => clock.restart()));
  else if (!isBusy() && drawn() !== before) draw();
  setTimeout(poll, POLL);
}

whenDone(draw);
run(async () => {
  await refreshStatus();
  if (!state.id) return;
  document.title = `${state.folder} · annotate`;
  fill(byId("folder"), el("bdi", state.folder), el("small", state.me ? el("bdi", state.me) : state.task));
  Object.assign(views, { q: new Questions(page), k: new List(page), d: new DevSet(), r: new Review(page), h: new History(page), g: new Labels(), p: new Progress() });
  const [wanted, name] = [history.state, location.hash.slice(1)];
  await page.show(Object.hasOwn(VIEWS, name) ? name : state.listed ? "k" : "q");
  if (wanted) await page.open(wanted);
  clock.restart();
  poll();
});
