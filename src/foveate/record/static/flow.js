// Waiting for frames and for the viewer, in a way that an interruption can cut short.

/** The experiment waits for the experimenter. The message completes "broken, as ...". */
export class Paused extends Error {
  constructor(cause, advice) {
    super(cause);
    this.advice = advice;
  }
}

let control = new AbortController();

export function restart() {
  control = new AbortController();
}

export function interrupt(error) {
  control.abort(error);
}

/** `start(resolve, signal)` begins the wait; the signal ends with it, to remove listeners. */
export function waitFor(start) {
  const { signal } = control;
  const over = new AbortController();
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    signal.addEventListener("abort", () => reject(signal.reason), { signal: over.signal });
    start(resolve, over.signal, reject);
  }).finally(() => over.abort());
}

export const finished = (promise) => waitFor((resolve, _, reject) => promise.then(resolve, reject));

export const nextFrame = () => waitFor((resolve) => requestAnimationFrame(resolve));

export function nextEvent(type, accept = () => true) {
  return waitFor((resolve, signal) => {
    addEventListener(type, (event) => accept(event) && resolve(event), { signal });
  });
}

export let frameMs = 1000 / 60;

export async function measureFrames() {
  const times = [];
  while (times.length < 22) times.push(await nextFrame());
  const steps = times.slice(1).map((time, n) => time - times[n]);
  frameMs = steps.sort((a, b) => a - b)[10];
}

/**
 * Draw for the frame nearest to `dueMs`, and give the time at which that frame began to show.
 * What is drawn during one frame reaches the screen with the next.
 */
export async function present(draw, dueMs = 0, meanwhile = () => {}) {
  while ((await nextFrame()) + 1.5 * frameMs < dueMs) meanwhile();
  draw();
  return nextFrame();
}
