// Talking to `foveate record`, and reading its clock.

import { Paused, finished, interrupt } from "./flow.js";

/** The command has ended, so nothing can be tried again from this page. */
export class Ended extends Error {}

const GONE = "foveate is no longer running";
let sitting = 0;
let queue = Promise.resolve();
let aheadMs = 0;

export async function get(path, options) {
  const answer = await fetch(`api/${path}`, options).catch(() => {
    throw new Ended(GONE);
  });
  // Another run has taken this port.
  if (answer.status === 403) throw new Ended(GONE);
  if (answer.ok) return answer;
  const { error, advice } = await answer.json();
  throw advice ? new Paused(error, advice) : new Error(error);
}

/** Requests are sent one at a time, so that the file has events in their order. */
export function send(path, content = {}) {
  const headers = { "content-type": "application/json", sitting };
  const options = { method: "POST", headers, body: JSON.stringify(content) };
  const answer = queue.then(() => get(path, options)).then((answer) => answer.json());
  queue = answer.catch(() => {});
  return answer;
}

export const ask = (path, content) => finished(send(path, content));

/** For when the page cannot wait for an answer. */
export const tell = (path, content) => void send(path, content).catch(interrupt);

export async function startSitting(frameMs) {
  sitting = await ask("sitting", { browser: navigator.userAgent, frame_ms: frameMs });
}

/** Calls back once, when the command ends. */
export function watch(onEnd) {
  const stream = new EventSource("api/watch");
  stream.onmessage = stream.onerror = ({ data }) => {
    stream.close();
    onEnd(new Ended(data ? JSON.parse(data) : GONE));
  };
}

/** The quickest of a few round trips says best how the two clocks differ. */
export async function synchronise(trips = 6) {
  let quickestMs = Infinity;
  let best = aheadMs;
  for (let trip = 0; trip < trips; trip++) {
    const sentMs = performance.now();
    const answer = await finished(get("clock"));
    const tripMs = performance.now() - sentMs;
    const serverMs = await answer.json();
    if (tripMs < quickestMs) [quickestMs, best] = [tripMs, serverMs - sentMs - tripMs / 2];
  }
  aheadMs = best;
}

export const onServer = (pageMs) => pageMs + aheadMs;
