// The pace, the dev score against minutes, what to do next, and how far the team agrees.

import { count, el, notify, svg } from "./dom.js";
import { command } from "./input.js";
import { call, state } from "./server.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [900, 220, 48, 44, 22, 48];

const NEARLY_PERFECT = 0.98;

const minutes = (seconds) => (seconds / 60).toFixed(seconds < 600 ? 1 : 0);
const points = (share) => (100 * share).toFixed(0);
const signed = (share) => (share < 0 ? "−" : "+") + points(Math.abs(share));
const latest = () => state.scores?.points.at(-1);
const hasEnough = () => state.scores?.passages >= state.fewest_passages;

/** The line in the header. It gives no score that rests on a handful of passages. */
export function summary() {
  const activity = { starting: "starting", waiting: "working", reading: "adding texts", training: "training", choosing: "choosing", reviewing: "reviewing" }[state.activity];
  return [
    state.failure ? el("span.warning", "training failed: see Progress") : activity && el("span.working", activity),
    el("span", count(state.answers, "answer")),
    latest() && hasEnough() && el("span", "score ", el("strong", points(latest().score))),
  ];
}

/** A headline, and what to do about it. */
function advice() {
  const { verdict } = state.scores ?? {};
  const { dev, fewest_passages: fewest, held_out: heldOut } = state;
  if (heldOut < fewest) return ["This folder is too small to tell whether answers help", `That takes ${fewest} dev passages, and it started with only enough text to hold out ${heldOut}. A folder of ${3 * fewest} passages has enough.`];
  if (dev < fewest) return ["Annotate the dev set to see whether answers help", `It has ${count(dev, "passage")}, and advice needs ${fewest}. Press D. All earlier rounds are scored on it too.`];
  if (!verdict) return ["It is too early for advice", "One round of training may be luck, so advice compares several. Keep answering: a round starts after every 15 answers or so."];
  if (latest().score >= NEARLY_PERFECT) return ["The model makes almost no mistakes on the dev set", "If these passages are like the texts that you care about, you can stop. More dev passages (D) would show rarer mistakes."];
  const change = `Over the last ${verdict.rounds} rounds (${count(verdict.answers, "answer")}, ${minutes(verdict.seconds)} minutes) the score changed by ${signed(verdict.gain)} points, give or take ${points(2 * verdict.error)}.`;
  return {
    yes: ["Keep answering: the model is still improving", change],
    unclear: ["The dev set cannot tell whether the model is still improving", `${change} More dev passages (D) would narrow that.`],
    no: ["More answers like these are not helping", `${change} If the score is good enough, stop. If not, look for wrong marks in Review (R), or add other texts.`],
  }[verdict.paid];
}

function meaning() {
  const last = latest();
  if (!last) return null;
  const { meaning: said, passages } = state.scores;
  const range = hasEnough() && last.low !== undefined
    ? `On other text of this kind it would probably lie between ${points(last.low)} and ${points(last.high)}.`
    : "So few say little: on other text it could be far higher or lower.";
  return el("p.lead", `The score is ${points(last.score)} out of 100, on ${count(passages, "dev passage")}. ${range} ${said ?? ""}`);
}

function drawTeam({ people, pairs }) {
  const table = (head, rows) => el("table", el("tr", head.map((name) => el("th", name))), rows.map((row) => el("tr", row.map((cell) => el("td", el("bdi", cell))))));
  const share = (part, all) => (all ? `${points(part / all)}%` : "–");
  return el("section.card.team", el("h1", "The team"),
    table(["Person", "Answers", "Minutes"], people.map(({ name, answers, seconds }) => [name, answers.toLocaleString("en"), minutes(seconds)])),
    pairs.length > 0 && table(["Agreement", "Questions in common", "Same answer", "Same marks (F1)"],
      pairs.map(({ names, questions, same, marks, shared }) => [names.join(" and "), questions.toLocaleString("en"), share(same, questions), share(shared, marks)])),
    el("p.lead", pairs.length ? "Each answered without the other's marks on screen. Under 30 questions in common, these shares are rough. Review (R) settles the disputes."
      : state.overlap ? "Agreement shows here once two people have answered the same question." : "To measure agreement, start the command with --overlap 0.1."));
}

/** Round numbers that cover the range. */
function ticks(low, high) {
  const rough = (high - low) / 5;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough);
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  return Array.from({ length: last - first + 1 }, (_, k) => Number(((first + k) * step).toPrecision(6)));
}

function chart({ points: curve, measure }) {
  const scores = curve.map((point) => 100 * point.score);
  const xs = ticks(0, Math.max(...curve.map((point) => point.seconds / 60), 0.5));
  const [lows, highs] = ["low", "high"].map((end) => curve.map((point) => 100 * (point[end] ?? point.score)));
  const ys = ticks(Math.max(Math.min(...lows) - 2, 0), Math.min(Math.max(...highs) + 2, 100));
  const x = (value) => LEFT + ((WIDTH - LEFT - RIGHT) * value) / xs.at(-1);
  const y = (value) => HEIGHT - BOTTOM - ((HEIGHT - TOP - BOTTOM) * (value - ys[0])) / (ys.at(-1) - ys[0]);
  const dots = curve.map((point, k) => [x(point.seconds / 60), y(scores[k])]);
  const band = [...dots.map(([cx], k) => [cx, y(lows[k])]), ...dots.map(([cx], k) => [cx, y(highs[k])]).reverse()];
  const title = `${measure} after each round, with its likely range`;
  return [el("h2", title[0].toUpperCase() + title.slice(1)), svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": title },
    ys.map((value) => [
      svg("line", { x1: LEFT, x2: WIDTH - RIGHT, y1: y(value), y2: y(value) }),
      svg("text", { x: LEFT - 10, y: y(value) + 4, "text-anchor": "end" }, `${value}`)]),
    xs.map((value) => svg("text", { x: x(value), y: HEIGHT - BOTTOM + 20, "text-anchor": "middle" }, `${value}`)),
    svg("text", { x: WIDTH / 2, y: HEIGHT - 4, "text-anchor": "middle" }, "minutes spent on answers"),
    svg("polygon", { points: band.join(" ") }),
    svg("polyline", { points: dots.join(" ") }),
    dots.map(([cx, cy], k) => svg("circle", { cx, cy, r: 4 }, svg("title", {}, `${scores[k].toFixed(1)} after ${count(curve[k].answers, "answer")}`))))];
}

export class Progress {
  isLive = true;

  async load() {
    this.team = state.me ? await call("team") : null;
  }

  draw() {
    const tile = (figure, name) => el("div.tile", el("strong", figure), name);
    const [headline, detail] = advice();
    return [
      state.failure && el("section.card.failure", el("h1", "Training failed"), el("pre", state.failure), el("p", "Your answers are safe. training.log in the folder has more.")),
      el("div.tiles",
        tile(state.answers.toLocaleString("en"), "answers"),
        tile(state.pace ? state.pace.toFixed(0) : "–", "a minute, lately"),
        tile(minutes(state.seconds), "minutes on answers"),
        tile(minutes(state.dev_seconds), "minutes on the dev set"),
        tile(latest() && hasEnough() ? points(latest().score) : "–", `score, after ${count(state.scores?.rounds ?? 0, "round")}`)),
      el("section.card", el(`h1.paid-${state.scores?.verdict?.paid}`, headline), el("p.lead", detail), meaning(), latest() && hasEnough() && chart(state.scores)),
      this.team?.people && drawTeam(this.team),
    ];
  }

  commands() {
    const train = async () => {
      await call("train");
      notify(state.answers ? "Training. You can go on answering." : "Training needs some answers first.");
    };
    return { rows: [], adjusting: [command("t", "Train now", train)] };
  }
}
