// The canvas, which has one pixel for each of the screen's at any zoom or pixel ratio.

import { Paused, finished, interrupt, nextFrame } from "./flow.js";

const canvas = document.querySelector("canvas");
export const pen = canvas.getContext("2d", { alpha: false });
export const look = { paper: "#000", ink: "#fff", pxPerDeg: 40 };
let isGuarded = false;

// At a prompt, the experimenter may use another window.
const NEEDS_FOCUS = ["calibration", "validation", "cross", "picture", "blank", "rating"];

export function useBackground(colour) {
  const [r, g, b] = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  look.paper = colour;
  look.ink = 0.3 * r + 0.59 * g + 0.11 * b > 118 ? "#000" : "#fff";
  document.documentElement.style.setProperty("--paper", look.paper);
  document.documentElement.style.setProperty("--ink", look.ink);
}

function sizePx() {
  const { width, height } = canvas.getBoundingClientRect();
  return [width, height].map((side) => Math.round(side * devicePixelRatio));
}

/** Call it right after a click or a key. Gives the screen's size in its own pixels. */
export async function fill() {
  if (!document.fullscreenElement) {
    await finished(document.documentElement.requestFullscreen({ navigationUI: "hide" }));
  }
  // A viewer who only looks would otherwise let the screen saver start.
  navigator.wakeLock?.request().catch(() => {});
  // Some systems animate the change.
  let [size, sinceMs] = ["", 0];
  for (let nowMs = 0; !size || nowMs - sinceMs < 400; ) {
    nowMs = await nextFrame();
    if (size !== String(sizePx())) [size, sinceMs] = [String(sizePx()), nowMs];
  }
  [canvas.width, canvas.height] = sizePx();
  return { width: canvas.width, height: canvas.height };
}

function fault(event) {
  if (document.hidden) return "the page was hidden";
  if (!document.fullscreenElement) return "the page left full screen";
  // A page cannot see what covers it, but a window that comes to the front takes the keyboard.
  const isBehind = event?.type === "blur" || !document.hasFocus();
  if (isBehind && NEEDS_FOCUS.includes(document.body.dataset.step)) return "another window came to the front";
  if (Math.abs(visualViewport.scale - 1) > 1e-3) return "the page was magnified";
  if (String(sizePx()) !== String([canvas.width, canvas.height])) return "the screen's size changed";
}

function check(event) {
  const cause = isGuarded && fault(event);
  if (cause) interrupt(new Paused(cause));
}

/** While it is on, anything that spoils the display interrupts the experiment. */
export function guard(isOn) {
  isGuarded = isOn;
  check();
}

for (const type of ["visibilitychange", "fullscreenchange"]) document.addEventListener(type, check);
for (const source of [window, visualViewport]) source.addEventListener("resize", check);
addEventListener("blur", check);
addEventListener("contextmenu", (event) => isGuarded && event.preventDefault());

export function pixelOf({ clientX, clientY }) {
  return [clientX * devicePixelRatio, clientY * devicePixelRatio];
}

export function isNear(event, [x, y]) {
  const [atX, atY] = pixelOf(event);
  return Math.hypot(atX - x, atY - y) <= Math.max(0.6 * look.pxPerDeg, 12);
}

/** Clears the screen. The step, and what it is about, are named for the style sheet and tests. */
export function clear(step, about = "") {
  pen.fillStyle = look.paper;
  pen.fillRect(0, 0, canvas.width, canvas.height);
  document.querySelector("main").replaceChildren();
  Object.assign(document.body.dataset, { step, about });
}

export function disc([x, y], radius, colour) {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}

export function drawTarget(step, point) {
  clear(step, point);
  disc(point, Math.max(0.3 * look.pxPerDeg, 6), look.ink);
  disc(point, Math.max(0.07 * look.pxPerDeg, 2), look.paper);
}

export function drawCross(point) {
  clear("cross", point);
  const [x, y] = point.map(Math.round);
  const [arm, half] = [0.5, 0.04].map((deg) => Math.ceil(deg * look.pxPerDeg));
  pen.fillStyle = look.ink;
  pen.fillRect(x - arm, y - half, 2 * arm, 2 * half);
  pen.fillRect(x - half, y - arm, 2 * half, 2 * arm);
}
