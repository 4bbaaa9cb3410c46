// Talking to the server.

import { byId, fill } from "./dom.js";

const A_BREAK = 60; // seconds; no gap between two keys counts as longer
const RETRY = 500; // milliseconds

/** `crypto.randomUUID` is missing from a page that another machine serves without TLS. */
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

// A reloaded tab keeps its name, and so its passages. A duplicated one finds none to take.
const tab = sessionStorage.getItem("tab") ?? newKey();
sessionStorage.removeItem("tab");
addEventListener("pagehide", () => sessionStorage.setItem("tab", tab));

/** The server's last status: the task, its labels, the scores and so on. */
export const state = { labels: [], layers: [] };

const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
let lastOutage = -Infinity;

/** Resolves to the reply, which may hold `error`. It tries for as long as the server is away. */
export async function call(action, request = {}, options = {}) {
  for (;;) {
    let problem = "The server does not answer. Start it again with the same folder and port.";
    try {
      const response = await fetch(`api/${action}`, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify({ tab, folder: state.id, ...request }),
        ...options,
      });
      const reply = await response.json().catch(() => (response.ok ? null : { error: `The server failed (${response.status}). See its terminal.` }));
      if (reply && ![502, 503, 504].includes(response.status)) {
        alarm(response.status === 403 && reply.error);
        return reply;
      }
      if (response.status === 503) problem = reply.error;
    } catch {
      // The request is sent again below. Its key keeps an answer from being stored twice.
    }
    lastOutage = performance.now();
    alarm(`${problem} Saved answers are safe, and this page will carry on by itself.`);
    await sleep(RETRY);
  }
}

/** For new work. After a restart, the other tabs first get time to say which passages they hold. */
export async function take(action, request) {
  const wait = lastOutage + 3 * RETRY - performance.now();
  if (wait > 0) await sleep(wait);
  return call(action, request);
}

function alarm(message) {
  if (byId("alarm").textContent !== (message || "")) fill(byId("alarm"), message);
}

export async function refreshStatus(holding = []) {
  const status = await call("status", { holding });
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
