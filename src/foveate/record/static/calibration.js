// The tracker's calibration, the look-and-click points, and the validation.

import { nextEvent, present } from "./flow.js";
import { clear, disc, drawTarget, fill, guard, isNear, look, pen } from "./screen.js";
import { ask, onServer, synchronise } from "./server.js";
import { pressed, say } from "./words.js";

const [GOOD, BAD] = ["#3d9df2", "#ff6a3d"];
// Points that lie over a minute apart would be read as two calibrations.
const LONGEST_PAUSE_MS = 55_000;

export async function calibrate(protocol) {
  for (;;) {
    const targets = await byTracker(protocol);
    const calibration = await lookAndClick(targets.calibration);
    const validation = await lookOnly(targets.validation, protocol.validation_ms);
    const misses = await ask("validate", { calibration, validation });
    if (misses.every((miss) => miss.passed)) return misses;
    await showMisses(misses, protocol.tolerance_deg);
  }
}

async function byTracker(protocol) {
  if (!protocol.tracker_calibration) return ask("calibrate");
  say("tracker", "Calibration", "The eye tracker will show some dots. Follow them with your eyes.");
  await pressed("Calibrate");
  // The tracker's own window covers this one.
  guard(false);
  say("waiting", "Calibrating…", "If no dots appear, look for the tracker's own window.");
  return ask("calibrate");
}

/** Takes the screen back from the tracker's window, if that took it. */
export async function proceed(label) {
  await pressed(label);
  if (!document.fullscreenElement) await ask("same-screen", await fill());
  guard(true);
  await synchronise();
}

async function lookAndClick(targets) {
  if (!targets.length) return [];
  say("before-calibration", "Look and click", "Look at the middle of each dot, and click on it.");
  await proceed("Start");
  const looks = [];
  for (const target of targets) {
    const shownMs = await present(() => drawTarget("calibration", target));
    const click = await nextEvent("pointerdown", (event) => isNear(event, target));
    if (looks.length && click.timeStamp - shownMs > LONGEST_PAUSE_MS) return lookAndClick(targets);
    looks.push([onServer(click.timeStamp), ...target]);
  }
  return looks;
}

async function lookOnly(targets, eachMs) {
  if (!targets.length) return [];
  say("before-validation", "Just look", "Look at the middle of each dot until it moves. Do not click.");
  await proceed("Start");
  const looks = [];
  let timeMs = await present(() => drawTarget("validation", targets[0]));
  for (const [n, target] of targets.entries()) {
    const next = targets[n + 1];
    const draw = () => (next ? drawTarget("validation", next) : clear("blank"));
    timeMs = await present(draw, timeMs + eachMs);
    looks.push([onServer(timeMs), ...target]);
  }
  return looks;
}

function showMisses(misses, toleranceDeg) {
  const failed = misses.filter((miss) => !miss.passed);
  say(
    "failed",
    "Validation failed",
    `${failed.length} of ${misses.length} points were unseen or more than ${toleranceDeg}° off. ` +
      "Each line ends where the gaze fell. Adjust the seat, the light or the tracker.",
  );
  const radius = toleranceDeg * look.pxPerDeg;
  pen.lineWidth = 2 * devicePixelRatio;
  pen.font = `${15 * devicePixelRatio}px system-ui, sans-serif`;
  pen.textAlign = "center";
  for (const { target, gaze, error_deg: errorDeg, passed } of misses) {
    const colour = passed ? GOOD : BAD;
    pen.strokeStyle = colour;
    pen.beginPath();
    pen.arc(...target, radius, 0, 2 * Math.PI);
    pen.moveTo(...target);
    pen.lineTo(...(gaze ?? target));
    pen.stroke();
    disc(target, 2 * pen.lineWidth, look.ink);
    if (gaze) disc(gaze, 2 * pen.lineWidth, colour);
    pen.fillStyle = colour;
    const label = (gaze ? `${errorDeg.toFixed(2)}°` : "unseen") + (passed ? "" : " ✕");
    pen.fillText(label, target[0], target[1] + radius + 18 * devicePixelRatio);
  }
  return pressed("Try again");
}
