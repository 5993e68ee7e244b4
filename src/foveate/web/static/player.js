// Playing scanpaths, on one clock for both panes.

import { iconButton, select } from "./controls.js";
import { h } from "./dom.js";
import { change, mode, state } from "./state.js";

const REST_MS = 1500;
const prefersStillness = matchMedia("(prefers-reduced-motion: reduce)").matches;

export const clock = { ms: prefersStillness ? Infinity : 0, isPlaying: !prefersStillness };
const slider = Object.assign(document.createElement("input"), { type: "range", ariaLabel: "Time", step: 10 });
const reading = document.createElement("span");
let subject;
let isTicking = false;

export function shownPaths({ paths }) {
  const all = (paths?.viewers ?? paths?.[state.pathKind] ?? []).map((path, number) => ({ ...path, number }));
  const chosen = all.filter((path) => paths.viewers && path.subject === state.viewer);
  return chosen.length ? chosen : all;
}

function endMs() {
  const lasts = state.panes.flatMap(shownPaths).map((path) => path.fixations.at(-1) ?? [0, 0, 0, 0]);
  return Math.max(0, ...lasts.map(([, , start_ms, duration_ms]) => start_ms + duration_ms));
}

function showTime() {
  slider.max = Math.ceil(endMs() / 10) * 10;
  slider.value = Math.min(clock.ms, slider.max);
  slider.ariaValueText = reading.textContent = `${(slider.value / 1000).toFixed(1)} s`;
}

function tick(before, now) {
  isTicking = clock.isPlaying && mode() === "paths";
  if (!isTicking) return;
  clock.ms += Math.min(100, now - before) * state.speed;
  if (clock.ms > endMs() + REST_MS * state.speed || !endMs()) clock.ms = 0;
  showTime();
  for (const pane of state.panes) pane.view.drawNow();
  requestAnimationFrame((next) => tick(now, next));
}

function togglePlaying() {
  clock.isPlaying = !clock.isPlaying;
  if (clock.isPlaying && clock.ms >= endMs()) clock.ms = 0;
  change();
}

slider.oninput = () => {
  Object.assign(clock, { ms: Number(slider.value), isPlaying: false });
  change();
};

export function player() {
  const shown = JSON.stringify([state.panes.map((pane) => pane.paths && pane.choice), state.viewer, state.pathKind]);
  if (shown !== subject) clock.ms = clock.isPlaying ? 0 : Infinity;
  subject = shown;
  if (!isTicking) {
    isTicking = true;
    requestAnimationFrame((now) => tick(now, now));
  }
  showTime();
  return h("div", { class: "player" },
    iconButton(clock.isPlaying ? "Pause" : "Play", clock.isPlaying ? "pause" : "play", togglePlaying),
    slider, reading,
    select("Speed", [[0.25, "¼ speed"], [0.5, "½ speed"], [1, "Real time"]], state.speed, (speed) => change({ speed: Number(speed) })));
}
