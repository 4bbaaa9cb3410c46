// The selection: one stretch of a text. Mouse, touch and keys all change it through this class.

import { act, command, hold, isBusy } from "./input.js";
import { overlap } from "./text.js";

const A_DRAG = 5; // pixels

export class Selection {
  /** `unit` names the text's units that it moves by. */
  constructor(text, at, unit = "words") {
    Object.assign(this, { text, unit, isBackward: false });
    this.set(at);
  }

  get units() { return this.text[this.unit]; }

  /** Exactly these letters. It never holds part of an emoji, or a space at an edge. */
  set(at, isBackward = false) {
    const { start, end } = this.around(at, this.text.letters) ?? this.units[0];
    Object.assign(this, { start, end, isBackward });
  }

  /** The units that a stretch touches, as one stretch. Nothing if it is only spaces. */
  around(at, units = this.units) {
    const touched = units.filter((unit) => overlap(unit, at));
    return touched.length ? { start: touched[0].start, end: touched.at(-1).end } : null;
  }

  /** The unit beside the selection. */
  neighbour(step) {
    return step > 0 ? this.units.find((unit) => unit.end > this.end) : this.units.findLast((unit) => unit.start < this.start);
  }

  /** Move "start" or "end" by a unit. It stops at the other edge, and says whether it moved. */
  moveEdge(edge, step) {
    const offsets = this.units.map((unit) => unit[edge]);
    const offset = step > 0 ? offsets.find((each) => each > this[edge]) : offsets.findLast((each) => each < this[edge]);
    const moved = { start: this.start, end: this.end, [edge]: offset };
    if (moved.start < moved.end) this[edge] = offset;
    return this[edge] === offset;
  }

  /** As Shift with an arrow does in any editor. */
  extend(step) {
    const shrinks = this.isBackward === step > 0;
    if (this.moveEdge(this.isBackward ? "start" : "end", step) || !shrinks) return;
    this.isBackward = !this.isBackward;
    this.moveEdge(this.isBackward ? "start" : "end", step);
  }

  /** Keys for the left and right arrows, which call `move` with a step along the text. */
  arrows(move, prefix = "") {
    const right = this.text.isRightToLeft ? -1 : 1;
    return { [`${prefix}ArrowLeft`]: () => move(-right), [`${prefix}ArrowRight`]: () => move(right) };
  }

  unitCommand() {
    const isFine = this.unit === "letters";
    return command("w", "Within words", () => { this.unit = isFine ? "words" : "letters"; }, isFine ? "current" : "");
  }
}

const rangeOf = (node) => ({ start: Number(node.dataset.start), end: Number(node.dataset.end) });

/** The cell at a point, or the nearest on its line. A label counts as the gap after its mark. */
export function cellAt(root, x, y) {
  let [best, least] = [null, Infinity];
  const outside = (at, low, high) => Math.max(low - at, at - high, 0);
  for (const node of root.querySelectorAll(".cell, .chip")) {
    for (const box of node.getClientRects()) {
      const middle = (box.top + box.bottom) / 2;
      const distance = 1000 * Math.round(Math.abs(y - middle) / (parseFloat(getComputedStyle(root).lineHeight) || box.height)) + outside(x, box.left, box.right);
      if (distance < least) [best, least] = [node, distance];
    }
  }
  return best.box ? { start: best.box.end, end: best.box.end, box: best.box } : rangeOf(best);
}

/** Calls `select(at, {isDrag, isBackward, box})` when the pointer is lifted. `at` is null on a
 * mere space, and `box` is the one whose label was clicked. Until then nothing is laid out anew,
 * so the words stay under the pointer.
 */
export function selectable(root, selection, select) {
  root.classList.add("selectable");
  root.onpointerdown = (down) => {
    if (down.button || !down.isPrimary || isBusy()) return;
    const pressed = cellAt(root, down.clientX, down.clientY);
    const from = down.shiftKey ? selection : pressed;
    let isDrag = down.shiftKey;
    const reach = (event) => {
      isDrag ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > A_DRAG;
      const to = isDrag ? cellAt(root, event.clientX, event.clientY) : from;
      return [selection.around({ start: Math.min(from.start, to.start), end: Math.max(from.end, to.end) }), to.start < from.start];
    };
    const paint = (at) => {
      root.classList.toggle("dragging", Boolean(at));
      for (const node of root.querySelectorAll(".cell")) node.classList.toggle("dragged", Boolean(at) && overlap(rangeOf(node), at));
    };
    const release = () => {
      root.onpointermove = root.onpointerup = root.onlostpointercapture = null;
      paint(null);
      hold(false);
    };
    hold(true);
    root.setPointerCapture(down.pointerId);
    root.onlostpointercapture = release;
    root.onpointermove = (event) => {
      const [at] = reach(event);
      if (isDrag) paint(at);
    };
    root.onpointerup = (event) => {
      const [at, isBackward] = reach(event);
      release();
      act(() => select(at, { isDrag, isBackward, box: isDrag ? null : pressed.box }));
    };
  };
  return root;
}
