// Talking to the server, and what this tab remembers.

import { byId, fill } from "./dom.js";

const A_BREAK = 60; // seconds; no gap between two keys counts as longer
const RETRY = 500; // milliseconds
const UNDOABLE = 100;

export const tab = crypto.randomUUID();

/** The server's last status: the task, its labels, the scores and so on. */
export const state = { labels: [], offline: false };

/** Resolves to the reply, which may hold `error`. It tries for as long as the server is away. */
export async function call(action, request = {}) {
  for (;;) {
    let problem = "The server does not answer. Start it again with the same folder and port.";
    try {
      const response = await fetch(`api/${action}`, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify({ tab, folder: state.id, ...request }),
      });
      const reply = await response.json().catch(() => response.ok ? null : { error: `The server failed (${response.status}). See its terminal.` });
      if (reply && response.status !== 503) {
        alarm(null);
        return reply;
      }
      problem = reply?.error ?? problem;
    } catch {
      // The request is sent again below. Its key keeps an answer from being stored twice.
    }
    alarm(`${problem} Saved answers are safe, and this page will carry on by itself.`);
    await new Promise((resolve) => setTimeout(resolve, RETRY));
  }
}

function alarm(message) {
  state.offline = Boolean(message);
  if (byId("alarm").textContent !== (message ?? "")) fill(byId("alarm"), message);
}

export async function refreshStatus() {
  const status = await call("status");
  if (!status.error) Object.assign(state, status);
}

/** The seconds of work since the last answer. */
export const clock = {
  seconds: 0,
  last: performance.now(),
  tick() {
    const now = performance.now();
    this.seconds += Math.min((now - this.last) / 1000, A_BREAK);
    this.last = now;
  },
  restart() {
    this.seconds = 0;
    this.last = performance.now();
  },
};

/** This tab's answers, which outlive a reload. */
export const history = {
  read: () => JSON.parse(sessionStorage.getItem(state.id) ?? "[]"),
  write(entries) {
    try {
      sessionStorage.setItem(state.id, JSON.stringify(entries));
    } catch {
      if (entries.length) this.write(entries.slice(Math.ceil(entries.length / 2)));
    }
  },
  push(entry) {
    this.write([...this.read().slice(1 - UNDOABLE), entry]);
  },
  pop() {
    const entries = this.read();
    const last = entries.pop();
    this.write(entries);
    return last;
  },
};
