// The experiment from start to finish.

import { calibrate, proceed } from "./calibration.js";
import { Paused, frameMs, interrupt, measureFrames, restart } from "./flow.js";
import { follow, stopFollowing } from "./pointer.js";
import { fill, guard, look, useBackground } from "./screen.js";
import { Ended, ask, get, send, startSitting, synchronise, watch } from "./server.js";
import { preload, rateAgain, runTrial } from "./trials.js";
import { count, pressed, say } from "./words.js";

function welcome(study, setback) {
  const trials = study.practice.length;
  const progress =
    study.next > 1
      ? `${study.next - 1} of ${trials} trials have been shown` +
        (study.broken ? `, with ${study.broken} broken and left out.` : ".")
      : `${count(trials, "trial")} of ${study.protocol.duration_ms / 1000} s.`;
  const facts = [`Viewer ${study.subject}, with ${study.protocol.tracker}.`, progress, study.warning];
  const display = study.display && `study.toml gives ${study.display}. Check that this is so.`;
  if (!setback) say("welcome", study.title, ...facts, display, "Put this window on the viewer's screen.");
  else if (setback instanceof Paused) say("paused", "Paused", `Cause: ${setback.message}.`, setback.advice, ...facts);
  else say("refused", "Cannot go on yet", setback.message);
  return pressed(setback && !(setback instanceof Paused) ? "Try again" : "Go full screen");
}

function instruct({ protocol, is_mouse: isMouse, practice, next }, misses) {
  const worstDeg = Math.max(...misses.map((miss) => miss.error_deg));
  const toPractise = practice.slice(next - 1).filter(Boolean).length;
  const cross = protocol.click ? "look at the cross, and click" : "look at the cross";
  say(
    "ready",
    "Ready",
    misses.length && `Validation passed: every point was within ${worstDeg.toFixed(2)}°.`,
    `Before each picture, ${isMouse ? "click on the cross" : cross}.`,
    protocol.instructions,
    isMouse && "The pictures are blurred. Move the mouse to see a part clearly.",
    protocol.rating_levels && `After each, rate it with the keys 1 to ${protocol.rating_levels}.`,
    toPractise && `We start with ${count(toPractise, "picture")} for practice.`,
  );
  return proceed("Begin");
}

async function readStudy() {
  const study = await (await get("study")).json();
  useBackground(study.protocol.background);
  document.title = `${study.subject}: ${study.title}`;
  document.body.classList.toggle("mouse", study.is_mouse);
  return study;
}

async function sitting() {
  const layout = await ask("screen", await fill());
  // The server has just read study.toml again.
  const study = await readStudy();
  look.pxPerDeg = layout.px_per_deg;
  guard(true);
  const files = await preload(study);
  await measureFrames();
  await startSitting(frameMs);
  await synchronise();
  if (study.awaits_rating) await rateAgain(study.next - 1, study.protocol);
  if (study.next <= study.practice.length) {
    await instruct(study, await calibrate(study.protocol));
    if (study.is_mouse) follow(layout.size_px);
  }
  for (let number = study.next; number <= study.practice.length; number++) {
    await runTrial(number, files.get(number), layout, study);
  }
  guard(false);
  stopFollowing();
}

async function run(setback) {
  const study = await readStudy();
  if (!study.is_complete) {
    await welcome(study, setback);
    await sitting();
  }
  const { broken, practice, warning } = await send("finish");
  const lost = broken && `Broken and left out: ${broken} of ${count(practice.length, "trial")}. The terminal says why.`;
  say("done", "Finished. Thank you!", lost, warning, "You may close this page.");
}

let ending = null;
watch((error) => interrupt((ending = error)));
for (let setback = null; ; ) {
  try {
    await run(setback);
    break;
  } catch (error) {
    // Ends whatever else was being waited for.
    interrupt(error);
    guard(false);
    stopFollowing();
    await send("interrupt", { reason: error.message.slice(0, 500) }).catch(() => {});
    // The experimenter needs the terminal, or to move this window.
    if (document.fullscreenElement) await document.exitFullscreen();
    if (ending || error instanceof Ended) {
      const cause = (ending ?? error).message || "it was finished in another window";
      say("stopped", "The recording has stopped", `Cause: ${cause}.`,
        "What was recorded is safe. Run the same command again, and open the new address that it " +
        "prints. You may close this page.");
      break;
    }
    restart();
    setback = error;
  }
}
