// One question while it is being answered: its wording, its passage and its commands.

import { askLabel } from "./dialogs.js";
import { el } from "./dom.js";
import { command, hue, labelCommands, onInput } from "./keys.js";
import { state } from "./server.js";
import { arrows, indices, layers, linked, offsets, overlap, passage, quoted, same, selectable, words } from "./text.js";

const article = (noun) => `${/^[aeiou]/.test(noun) ? "an" : "a"} ${noun}`;
const pill = (label) => el(`bdi.pill.${hue(label)}`, label);

export class Answering {
  /** `send(answer, said)` saves; `said` puts the answer in a few words. */
  constructor(card, send) {
    Object.assign(this, { card, send, question: card.question, tokens: card.tokens });
    this.reset();
  }

  reset() {
    this.edges = indices(this.tokens, this.question);
    this.either = null; // or {labels, spans}, while alternatives are being gathered
  }

  get place() { return offsets(this.tokens, this.edges); }
  get moved() { return this.edges.join() !== indices(this.tokens, this.question).join(); }
  get isAdjusted() { return this.moved || Boolean(this.either); }
  get isSpanTask() { return state.finds_spans; }
  get isTokenOfSpan() { return this.question.kind === "tag" && this.isSpanTask; }

  /** Whether the question is still about one token's place in a span, and not a whole span. */
  get isBio() { return this.isTokenOfSpan && !this.moved && !this.either?.spans.length; }

  get proposal() {
    const label = this.question.proposal;
    if (!this.isTokenOfSpan || this.isBio) return label;
    return label && label !== "O" ? label.slice(2) : null;
  }

  prompt() {
    const { kind } = this.question;
    const here = quoted(this.tokens, this.place, "asked");
    const there = this.question.link && quoted(this.tokens, linked(this.question), "anchor");
    const label = this.proposal && pill(this.proposal);
    const noun = state.noun;
    if (this.isBio) {
      if (!label) return ["Does ", here, ` begin or continue ${article(noun)}?`];
      if (this.proposal === "O") return ["Is ", here, ` outside every ${noun}?`];
      return ["Does ", here, this.proposal[0] === "B" ? " begin " : " continue ", `${article(noun)} of the kind `, pill(this.proposal.slice(2)), "?"];
    }
    if (this.isSpanTask) return label ? ["Is ", here, " one whole ", label, "?"] : ["Is ", here, ` ${article(noun)}, and of which kind?`];
    if (kind === "boundary") return ["Does a new word begin at ", here, "?"];
    if (kind === "word") return ["Is ", here, " one whole word?"];
    if (!this.card.takes_labels) return ["Is ", here, ` ${article(kind)}?`];
    if (kind === "tag") return label ? ["Is ", here, " tagged ", label, "?"] : ["Which tag does ", here, " have?"];
    if (kind === "relation") return label ? ["Is ", here, " ", label, " ", there, "?"] : ["How does ", here, " stand in time to ", there, "?"];
    if (label) return ["Is ", here, " the ", label, " of ", there, "?"];
    return kind === "role" ? ["Which role does ", here, " have for ", there, "?"] : ["Is ", here, " an argument of ", there, ", and in which role?"];
  }

  get focus() { return { ...this.place, style: this.question.kind === "boundary" ? "asked.gap" : "asked" }; }

  draw() {
    const link = linked(this.question);
    const [start, end] = this.question.context;
    const drawn = [this.focus, link && { ...link, style: "anchor.linked" }, ...layers(this.card.marks, link)];
    const text = passage(this.tokens, drawn.filter(Boolean), (k) => overlap(this.tokens[k], { start, end }) ? "" : "far");
    if (this.card.about_span) selectable(text, (...edges) => onInput(() => { this.edges = edges; }));
    return [el("h1", this.prompt()), text, this.either && el("p.gathered", this.gathered())];
  }

  gathered() {
    const { labels } = this.either;
    const either = (parts) => parts.flatMap((part, k) => (k ? [" or ", part] : [part]));
    const hint = this.isSpanTask ? "press each label that may be right, or move the edges to another span." : "press each label that may be right.";
    if (!labels.length && this.spans().length < 2) return ["Either of these: ", hint];
    return ["Either of these: ", either(this.spans().map((at) => quoted(this.tokens, at))), labels.length > 0 && " is ", either(labels.map(pill))];
  }

  spans() {
    const all = [...(this.either?.spans ?? []), this.place];
    return all.filter((span, k) => all.findIndex((other) => same(span, other)) === k);
  }

  yes(labels) {
    const spans = this.spans();
    const changed = this.moved || spans.length > 1;
    labels = labels.length ? labels : [this.proposal].filter(Boolean);
    const answer = { verdict: "yes", labels, spans: changed ? spans.map((span) => [span.start, span.end]) : [] };
    return this.send(answer, labels.join(" or ") || "yes", spans.map((at) => words(this.tokens, at)).join(" or "));
  }

  choose(label) {
    if (!this.either) return this.yes([label]);
    const { labels } = this.either;
    this.either.labels = labels.includes(label) ? labels.filter((other) => other !== label) : [...labels, label];
  }

  move(edge, step) {
    const edges = this.edges.with(edge, this.edges[edge] + step);
    if (edges[0] > edges[1]) edges.fill(edges[edge]);
    if (edges[0] < 0 || edges[1] >= this.tokens.length) return;
    if (this.either && !this.either.spans.length && !this.moved) {
      this.either.spans.push(this.place);
      if (this.isTokenOfSpan) this.either.labels = [];
    }
    this.edges = edges;
  }

  /** Rows of commands, and the ones that adjust the question. */
  commands() {
    const { kind } = this.question;
    const { takes_labels: takesLabels, about_span: aboutSpan } = this.card;
    const noun = takesLabels ? state.noun : kind;
    const say = (verdict, said) => () => this.send({ verdict }, said, words(this.tokens, this.place));
    const plain = !this.isAdjusted;
    const verdicts = [
      this.either
        ? command("Enter", "Save: one of these", () => this.yes(this.either.labels), "yes")
        : (this.proposal || !takesLabels) && command("y", "Yes", () => this.yes([]), "yes"),
      plain && (this.proposal || !takesLabels || kind === "argument") && command("n", "No", say("no", "no"), "no"),
      // With nothing proposed, "no" means what it says in the question: this is none.
      plain && !this.proposal && this.isSpanTask && command("n", `No part of any ${noun}`, say("none", "none"), "no"),
      plain && aboutSpan && takesLabels && { ...command("o", `No part of any ${noun}`, say("none", "none")), hidden: !this.proposal && this.isSpanTask },
      plain && !this.proposal && kind === "span" && command("Shift+n", "Not with these edges", say("no", "no")),
      this.either && this.isBio && command("o", "Outside", () => this.choose("O")),
    ];
    const typed = (prefix, key = "l") => command(key, "Other label…", async () => {
      const label = await askLabel();
      if (label) await this.choose(prefix + label);
    });
    const labels = (prefix, shift = "") => [...labelCommands((label) => this.choose(prefix + label), shift), typed(prefix, `${shift}l`)];
    const rows = [{ commands: verdicts }];
    if (this.isBio) rows.push({ title: "Begins", commands: labels("B-") }, { title: "Continues", commands: labels("I-", "Shift+") });
    else if (takesLabels) rows.push({ commands: labels("") });
    const movable = aboutSpan && (!this.either || this.isSpanTask);
    const adjusting = [
      movable && { keys: arrows(this.tokens, (step) => this.move(0, step), "Shift+"), text: "Move start" },
      movable && { keys: arrows(this.tokens, (step) => this.move(1, step)), text: "Move end" },
      takesLabels && !this.either && command("e", "Either of…", () => {
        this.either = { labels: [], spans: this.moved && this.isSpanTask ? [this.place] : [] };
      }),
      this.either && this.isSpanTask && this.spans().length > 1 && command("e", "Keep this span, add another", () => this.either.spans.push(this.place)),
      !plain && command("Escape", "Reset", () => this.reset()),
      command("s", "Skip", say("skip", "skipped")),
    ];
    return { rows, adjusting };
  }
}
