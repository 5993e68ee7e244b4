// Loading the pictures, and one trial: a cross, a picture, and perhaps a rating.

import { finished, nextEvent, nextFrame, present } from "./flow.js";
import { aperture, catchUp } from "./pointer.js";
import { clear, drawCross, guard, isNear, pen } from "./screen.js";
import { ask, get, onServer, synchronise, tell } from "./server.js";
import { say } from "./words.js";

// A trial is announced this long before its picture, so that the answer never delays it.
const NOTICE_MS = 250;
const decode = (file) => createImageBitmap(file, { colorSpaceConversion: "none" });
const load = async (number, blurred) => (await get(`picture/${number}?blurred=${blurred}`)).blob();

/** Every picture still to be shown, as files. Decoded, a large study would not fit in memory. */
export async function preload({ next, practice, is_mouse: isMouse }) {
  const files = new Map();
  for (let number = next; number <= practice.length; number++) {
    say("loading", "Loading the pictures", `${number - next + 1} of ${practice.length - next + 1}`);
    const kinds = isMouse ? [false, true] : [false];
    files.set(number, await finished(Promise.all(kinds.map((kind) => load(number, kind)))));
  }
  return files;
}

export async function runTrial(number, files, layout, { protocol, is_mouse: isMouse }) {
  const crossMs = await present(() => drawCross(layout.cross));
  const clicked = protocol.click && clickOn(isMouse && layout.cross);
  const [[sharp, blurred]] = await finished(
    Promise.all([Promise.all(files.map(decode)), synchronise(), clicked]),
  );
  const dueMs = crossMs + protocol.cross_ms;
  while (performance.now() < dueMs - NOTICE_MS) await nextFrame();
  // The cross stays until the tracker sees the eyes, or the server gives up on them.
  do {
    guard(true);
    if (isMouse) await catchUp();
  } while (!(await ask("begin", { number, cross_ms: onServer(crossMs) })));

  const box = layout.boxes[number - 1];
  const sharpen = blurred ? aperture(sharp, blurred, box, protocol.aperture_deg) : () => {};
  const onsetMs = await present(() => {
    clear("picture", number);
    pen.drawImage(blurred ?? sharp, box[0], box[1]);
    sharpen();
  }, dueMs);
  tell("onset", { time_ms: onServer(onsetMs) });
  const offsetMs = await present(() => clear("blank"), onsetMs + protocol.duration_ms, sharpen);
  const rated = protocol.rating_levels ? rating(protocol) : null;
  const ended = catchUp().then(() => ask("offset", { time_ms: onServer(offsetMs) }));
  const [, answer] = await Promise.all([ended, rated]);
  if (answer) await ask("rate", answer);
  sharp.close();
  blurred?.close();
}

/** A click anywhere will do, unless the pointer has to start from the cross. */
const clickOn = (point) => nextEvent("pointerdown", (event) => !point || isNear(event, point));

/** For a rating that was interrupted. The picture is shown small, since days may have passed. */
export async function rateAgain(number, protocol) {
  const picture = await finished(load(number, false).then(decode));
  const { width, height } = pen.canvas;
  const zoom = Math.min(1, (0.8 * width) / picture.width, (0.5 * height) / picture.height);
  const [across, down] = [picture.width * zoom, picture.height * zoom];
  const rated = rating(protocol, "This picture has not been rated yet.");
  pen.imageSmoothingQuality = "high";
  pen.drawImage(picture, (width - across) / 2, 0.58 * height - down, across, down);
  picture.close();
  await ask("rate", await rated);
}

async function rating({ question, rating_levels: levels }, remark) {
  const keys = Array.from({ length: levels }, (_, n) => n + 1);
  say("rating", question, keys.join("\u2003\u2003"), `Press 1 for the least, ${levels} for the most.`, remark);
  document.body.classList.toggle("reminded", Boolean(remark));
  // By the key's place, since Num Lock and some keyboards change what it types.
  const level = ({ code, key }) => Number(code.match(/^(?:Digit|Numpad)(\d)$/)?.[1] ?? key);
  const press = await nextEvent("keydown", (event) => !event.repeat && keys.includes(level(event)));
  return { level: level(press), time_ms: onServer(press.timeStamp) };
}
