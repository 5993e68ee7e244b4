// The mouse in place of an eye: it is sampled at every frame, and sharpens what lies around it.

import { nextFrame } from "./flow.js";
import { look, pen, pixelOf } from "./screen.js";
import { onServer, tell } from "./server.js";

const SEND_EVERY_MS = 100;
let position = null;
let samples = [];
let request = 0;

for (const type of ["pointermove", "pointerdown"]) {
  addEventListener(type, (event) => (position = pixelOf(event)));
}
// Onto another screen, where the page cannot follow it. A finger that lifts has not left.
document.documentElement.addEventListener("pointerleave", (event) => {
  if (event.pointerType === "mouse") position = null;
});

export function follow([width, height]) {
  request = requestAnimationFrame((timeMs) => {
    const at = position ? [position[0] / width, position[1] / height] : [null, null];
    samples.push([onServer(timeMs), ...at]);
    if (samples.at(-1)[0] - samples[0][0] >= SEND_EVERY_MS) flush();
    follow([width, height]);
  });
}

/** Sends the samples up to now, which the server waits for at each end of a trial. */
export async function catchUp() {
  await nextFrame();
  flush();
}

function flush() {
  if (samples.length) tell("pointer", { samples });
  samples = [];
}

export function stopFollowing() {
  cancelAnimationFrame(request);
  flush();
}

/** Gives a function that redraws the sharp spot over the blurred picture, if the pointer moved. */
export function aperture(sharp, blurred, [left, top], radiusDeg) {
  const inner = radiusDeg * look.pxPerDeg;
  const outer = Math.ceil(1.5 * inner);
  const side = 2 * outer;
  const lens = new OffscreenCanvas(side, side).getContext("2d");
  const fade = lens.createRadialGradient(outer, outer, inner, outer, outer, outer);
  fade.addColorStop(0, "#000f");
  fade.addColorStop(1, "#0000");
  lens.fillStyle = fade;
  let drawn = null;
  return () => {
    // With no pointer, the spot goes off the screen.
    const [x, y] = (position ?? [-side, -side]).map((at) => Math.round(at) - outer);
    if (drawn?.[0] === x && drawn[1] === y) return;
    if (drawn) pen.drawImage(blurred, drawn[0] - left, drawn[1] - top, side, side, ...drawn, side, side);
    lens.globalCompositeOperation = "copy";
    lens.drawImage(sharp, left - x, top - y);
    lens.globalCompositeOperation = "destination-in";
    lens.fillRect(0, 0, side, side);
    pen.drawImage(lens.canvas, x, y);
    drawn = [x, y];
  };
}
