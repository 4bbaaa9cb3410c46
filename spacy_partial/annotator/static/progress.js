// The pace, the dev score against minutes, and whether the last round paid.

import { count, el, notify, svg } from "./dom.js";
import { command } from "./keys.js";
import { call, state } from "./server.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [900, 300, 48, 44, 22, 48];

const minutes = (seconds) => (seconds / 60).toFixed(seconds < 600 ? 1 : 0);
const points = (share) => (100 * share).toFixed(1);
const signed = (share) => (share < 0 ? "−" : "+") + points(Math.abs(share));
const lastScore = () => state.scores?.points.at(-1)?.score;

/** The line in the header. */
export function summary() {
  const verdict = state.scores?.verdict;
  const activity = { starting: "starting", waiting: "working", training: "training", choosing: "choosing" }[state.activity];
  return [
    state.failure ? el("span.warning", "training failed: see Progress") : activity && el("span.working", activity),
    el("span", count(state.answers, "answer")),
    state.pace && el("span", `${state.pace.toFixed(0)} a minute`),
    lastScore() !== undefined && el("span", "dev ", el("strong", points(lastScore())), verdict && el(`span.paid-${verdict.paid}`, ` ${signed(verdict.gain)}`)),
  ];
}

function verdictInWords() {
  const { verdict, points: curve = [], passages = 0 } = state.scores ?? {};
  if (!state.held_out) return ["There is no dev set", "The folder started with too few passages to hold any out."];
  if (passages < 5) return ["Annotate the dev set to see whether answers pay", `It has ${count(state.dev, "passage")}. A verdict needs 5, and 30 or more make it steady. Earlier rounds are scored too.`];
  if (!verdict) return ["No verdict yet", "It needs two rounds of training. One starts after every 15 answers or so."];
  const [before, after] = curve.slice(-2);
  const detail = `${signed(verdict.gain)} ± ${points(verdict.error)} points for ${count(Math.abs(after.answers - before.answers), "answer")} in ${minutes(Math.abs(after.seconds - before.seconds))} minutes.`;
  return {
    yes: ["The last round paid", detail],
    unclear: ["Too close to call", `${detail} A larger dev set would tell.`],
    no: ["The last round did not pay", `${detail} One round may be bad luck; when the curve stays flat, stop.`],
  }[verdict.paid];
}

/** Round numbers that cover the range. */
function ticks(low, high) {
  const rough = (high - low) / 5;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough);
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  return Array.from({ length: last - first + 1 }, (_, k) => Number(((first + k) * step).toPrecision(6)));
}

function chart({ points: curve, measure, passages }) {
  const scores = curve.map((point) => 100 * point.score);
  const xs = ticks(0, Math.max(...curve.map((point) => point.seconds / 60), 0.5));
  const ys = ticks(Math.max(Math.min(...scores) - 2, 0), Math.min(Math.max(...scores) + 2, 100));
  const x = (value) => LEFT + ((WIDTH - LEFT - RIGHT) * value) / xs.at(-1);
  const y = (value) => HEIGHT - BOTTOM - ((HEIGHT - TOP - BOTTOM) * (value - ys[0])) / (ys.at(-1) - ys[0]);
  const dots = curve.map((point, k) => [x(point.seconds / 60), y(scores[k])]);
  const title = `${measure}, on ${count(passages, "dev passage")}`;
  return [el("h2", title[0].toUpperCase() + title.slice(1)), svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": title },
    ys.map((value) => [
      svg("line", { x1: LEFT, x2: WIDTH - RIGHT, y1: y(value), y2: y(value) }),
      svg("text", { x: LEFT - 10, y: y(value) + 4, "text-anchor": "end" }, `${value}`)]),
    xs.map((value) => svg("text", { x: x(value), y: HEIGHT - BOTTOM + 20, "text-anchor": "middle" }, `${value}`)),
    svg("text", { x: WIDTH / 2, y: HEIGHT - 4, "text-anchor": "middle" }, "minutes spent on answers"),
    svg("polyline", { points: dots.join(" ") }),
    dots.map(([cx, cy], k) => svg("circle", { cx, cy, r: 4 }, svg("title", {}, `${scores[k].toFixed(1)} after ${count(curve[k].answers, "answer")}`))))];
}

export class Progress {
  isLive = true;

  load() {}

  draw() {
    const tile = (figure, name) => el("div.tile", el("strong", figure), name);
    const [headline, detail] = verdictInWords();
    return [
      state.failure && el("section.card.failure", el("h1", "Training failed"), el("pre", state.failure), el("p", "Your answers are safe. training.log in the folder has more.")),
      el("div.tiles",
        tile(state.answers.toLocaleString("en"), "answers"),
        tile(state.pace ? state.pace.toFixed(0) : "–", "a minute, lately"),
        tile(minutes(state.seconds), "minutes on answers"),
        tile(minutes(state.dev_seconds), "minutes on the dev set"),
        tile(lastScore() === undefined ? "–" : points(lastScore()), `dev score, round ${state.scores?.rounds ?? 0}`)),
      el("section.card", el(`h1.paid-${state.scores?.verdict?.paid}`, headline), el("p.lead", detail), state.scores?.points.length > 0 && chart(state.scores)),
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
