// One question while it is being answered: its wording, its passage and its commands.
//
// The answer is read off what is drawn: the selection, the spans that were kept, and the labels.

import { askLabel } from "./dialogs.js";
import { el, joined, warn } from "./dom.js";
import { command, onlyIf } from "./input.js";
import { labelCommands, members, pill, toggled } from "./labels.js";
import { Selection, selectable } from "./selection.js";
import { state } from "./server.js";
import { Text, boxesOf, drawPassage, edges, linked, overlap, same } from "./text.js";

const article = (noun) => `${/^[aeiou]/.test(noun) ? "an" : "a"} ${noun}`;

export class Answering {
  /** `send(answer)` saves. A question that is opened again starts as it was answered. */
  constructor(card, send) {
    const text = new Text(card.tokens);
    Object.assign(this, { card, send, text, question: card.question, selection: new Selection(text, card.question) });
    this.reset();
    const given = card.given?.find((mark) => !["reject", "outside"].includes(mark.kind));
    if (!given) return;
    const spans = given.options ?? [given];
    if (card.about_span) this.selection.set(spans.at(-1));
    this.kept = spans.slice(0, -1).map(edges);
    if (card.gave_either) this.either = members(spans[0].label);
  }

  reset() {
    this.selection.set(this.question);
    this.kept = []; // spans that may be right, besides the selection
    this.either = null; // or the labels that may be right
  }

  get spans() { return [...this.kept.filter((span) => !same(span, this.selection)), edges(this.selection)]; }
  get moved() { return this.card.about_span && (this.spans.length > 1 || !same(this.selection, this.question)); }
  get isTouched() { return this.moved || Boolean(this.either); }

  /** Whether the question is still about one token's place in a span, and not a whole span. */
  get isBio() { return this.card.is_bio && !this.moved; }

  /** A label as it applies now: a token's tag becomes its span's label when the edges move. */
  applied(label) {
    if (!this.card.is_bio) return label;
    if (this.isBio) return /^(O$|[BI]-)/.test(label) ? label : `B-${label}`;
    return label === "O" ? null : label.replace(/^[BI]-/, "");
  }

  all(labels) { return [...new Set(labels.map((label) => this.applied(label)).filter(Boolean))]; }
  get proposal() { return this.all(members(this.question.proposal)).join("|"); }

  select(at) {
    if (at && this.card.about_span) this.selection.set(at);
  }

  prompt() {
    const { text, proposal, card } = this;
    const here = text.quoted(this.selection, "asked");
    const { noun } = card;
    if (this.isBio) {
      if (!proposal) return ["Does ", here, ` begin or continue ${article(noun)}?`];
      if (proposal === "O") return ["Is ", here, ` outside every ${noun}?`];
      if (!proposal.includes("|")) return ["Does ", here, proposal[0] === "B" ? " begin " : " continue ", `${article(noun)} of the kind `, pill(proposal.slice(2)), "?"];
    } else if (card.finds_spans) {
      return proposal ? ["Is ", here, " one whole ", pill(proposal), "?"] : ["Is ", here, ` ${article(noun)}, and of which kind?`];
    }
    const isReversed = Boolean(card.reversed) && proposal.endsWith(card.reversed);
    const ends = [here, this.question.link && text.quoted(linked(this.question), "anchor")];
    const parts = { "{here}": ends[+isReversed], "{there}": ends[+!isReversed], "{label}": pill(isReversed ? proposal.replaceAll(card.reversed, "") : proposal) };
    return ((proposal && card.proposing) || card.wording).split(/(\{\w+\})/).map((part) => parts[part] ?? part);
  }

  styleOf(cell) {
    const [start, end] = this.question.context;
    if (overlap(cell, this.selection)) return this.card.at_offset ? "asked.cut" : "asked";
    return overlap(cell, { start, end }) ? "" : "far";
  }

  /** Earlier marks, and what the question rests on. Only one predicate's arguments are drawn. */
  boxes() {
    const link = linked(this.question);
    const drawn = this.card.shown.filter((mark) => !mark.link || (!mark.pairs && same(linked(mark), link))).flatMap(boxesOf);
    const anchor = link && (drawn.find((box) => same(box, link) && !box.mark.link) ?? drawn[drawn.push({ ...link }) - 1]);
    if (anchor) anchor.style = `${anchor.style ?? "plain"}.linked`;
    return drawn;
  }

  draw() {
    const { text, selection, card } = this;
    const kept = (cell) => (this.kept.some((span) => overlap(span, cell)) ? "kept" : "");
    const passage = drawPassage(text, { units: selection.units, boxes: this.boxes(), cuts: [selection, ...this.kept], styleOf: (cell) => `${this.styleOf(cell)}.${kept(cell)}` });
    if (card.about_span) selectable(passage, selection, (at, { box }) => this.select(box ?? at));
    const pairs = card.shown.filter((mark) => mark.pairs);
    return el("section.card",
      el("h1", this.prompt()),
      passage,
      this.either && el("p.gathered", this.gathered()),
      card.rivals?.length > 0 && el("ul.rivals", card.rivals.map(({ by, said }) => el("li", el("bdi.maker", by), said))),
      pairs.length > 0 && el("p.lead.said", "Said here: ", joined(pairs.map((mark) => mark.said), "; ")));
  }

  gathered() {
    const labels = this.all(this.either);
    return [
      joined(this.spans.map((at) => this.text.quoted(at)), " or "), " is ",
      labels.length ? joined(labels.map(pill), " or ") : "… Press each label that may be right.",
    ];
  }

  yes(labels) {
    return this.send({ verdict: "yes", labels, spans: this.moved ? this.spans.map((span) => [span.start, span.end]) : [] });
  }

  choose(label) {
    if (!this.either) return this.yes([label]);
    this.either = toggled(this.all(this.either), label);
  }

  verdicts() {
    const { card, proposal, either } = this;
    const say = (verdict) => () => this.send({ verdict });
    const plain = (...given) => onlyIf(!this.isTouched, command(...given));
    const saveEither = () => (this.all(either).length ? this.yes(this.all(either)) : warn("Not saved. First press each label that may be right."));
    const asked = this.question.proposal;
    const isYesOrNo = Boolean(asked) || !card.takes_labels;
    return [
      either ? command("Enter", "Save: one of these", saveEither, "yes") : isYesOrNo && onlyIf(proposal || !card.takes_labels, command("y", "Yes", () => this.yes(members(proposal || null)), "yes")),
      isYesOrNo && card.can_deny && plain("n", "No", say("no"), "no"),
      // With nothing proposed, "no" means what it says in the question: this is none.
      !isYesOrNo && card.none && plain("n", card.none, say("none"), "no"),
      card.takes_labels && card.none && (either && this.isBio
        ? command("o", "Outside", () => this.choose("O"))
        : { ...plain("o", card.none, say("none")), hidden: !isYesOrNo }),
      card.denies_edges && plain("Shift+n", "Not with these edges", () => this.send({ verdict: "no", edges_only: true })),
    ];
  }

  /** Rows of commands, and the ones that adjust the question. */
  commands() {
    const { card, selection, either } = this;
    const { task } = this.question;
    const labels = (named, shift = "") => [
      ...labelCommands(task, (label) => this.choose(named(label)), shift),
      command(`${shift}l`, "Other label…", async () => {
        const label = await askLabel(task);
        if (label) await this.choose(named(label));
      }),
    ];
    const rows = [{ commands: this.verdicts() }];
    if (card.is_bio) {
      const continuing = labels((label) => `I-${label}`, "Shift+").map((each) => onlyIf(this.isBio, each));
      rows.push({ title: this.isBio ? "Begins" : "Is", commands: labels((label) => this.applied(label)) }, { title: "Continues", commands: continuing });
    } else if (card.reversed) {
      rows.push({ title: "As asked", commands: labels((label) => label) }, { title: "Reversed", commands: labels((label) => label + card.reversed, "Shift+") });
    } else if (card.takes_labels) rows.push({ commands: labels((label) => label) });
    const gather = () => {
      if (!either) this.either = [];
      else if (card.finds_spans) this.kept = this.spans;
    };
    const adjusting = [
      card.about_span && { keys: selection.arrows((step) => selection.moveEdge("start", step), "Shift+"), text: "Move start" },
      card.about_span && { keys: selection.arrows((step) => selection.moveEdge("end", step)), text: "Move end" },
      card.about_span && selection.unitCommand(),
      command("s", "Skip", () => this.send({ verdict: "skip" })),
      card.takes_labels && command("e", either && card.finds_spans ? "Or a span…" : "Either of…", gather, either ? "current" : ""),
      this.isTouched && { ...command("Escape", "Reset", () => this.reset()), resets: true },
    ];
    return { rows, adjusting };
  }
}
