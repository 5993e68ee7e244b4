// A pane's picture: its canvas, and the pointer and keys on it.

import { AreaEditor } from "./areas.js";
import { paint } from "./paint.js";
import { change, mode, state } from "./state.js";

const MAX_CANVAS_PIXELS = 12e6;
const MAX_HISTORY = 50;
const SCROLLS_ABOVE_ASPECT = 2.5;
const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const within = (value) => Math.min(1, Math.max(0, value));

const fixate = (point) => change({ history: [...state.history, point].slice(-MAX_HISTORY) });
export const undoFixation = () => change({ history: state.history.slice(0, -1) });

export class PictureView {
  node = document.createElement("div");
  canvas = document.createElement("canvas");
  cursor = null; // the keyboard's pointer, as fractions of the picture
  #isDue = false;

  constructor(pane) {
    this.pane = pane;
    this.editor = new AreaEditor(pane);
    this.node.className = "frame";
    this.node.append(this.canvas);
    Object.assign(this.canvas, {
      tabIndex: 0,
      role: "application",
      ariaLabel: "The picture. In Live gaze and Areas, arrow keys move a pointer and Enter clicks.",
      onpointerdown: (event) => this.#down(event),
      onpointermove: (event) => this.#point(this.#at(event)),
      onpointerup: () => mode() === "areas" && this.editor.release(),
      onpointerleave: () => mode() === "gaze" && change({ gaze: null }),
      ondblclick: () => mode() === "areas" && this.editor.finish(),
      onkeydown: (event) => this.#press(event),
      onblur: () => {
        this.cursor = null;
        this.draw();
      },
    });
    this.resizing = new ResizeObserver(() => this.draw());
    this.resizing.observe(this.node);
  }

  draw() {
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => {
      this.#isDue = false;
      this.drawNow();
    });
  }

  drawNow() {
    const { canvas, node, pane } = this;
    canvas.hidden = !pane.picture;
    if (!pane.picture || !node.clientWidth) return;
    const aspect = pane.picture.height / pane.picture.width;
    const width = aspect > SCROLLS_ABOVE_ASPECT && pane.picture.width >= 320
      ? Math.min(node.clientWidth, pane.picture.width)
      : Math.min(node.clientWidth, node.clientHeight / aspect);
    const ratio = Math.min(devicePixelRatio, Math.sqrt(MAX_CANVAS_PIXELS / aspect) / width, 16000 / (width * aspect));
    const size = [width, width * aspect].map((side) => Math.max(1, Math.floor(side * ratio)));
    if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
    canvas.style.cssText = `width: ${size[0] / ratio}px; height: ${size[1] / ratio}px`;
    canvas.dataset.mode = mode();
    this.editor.reachPx = (9 * pane.picture.width) / width;
    paint(canvas, pane, ratio, { editor: this.editor, cursor: this.cursor });
  }

  snapshot() {
    const { width, height } = this.pane.picture.bitmap;
    const zoom = Math.max(1, 1200 / Math.max(width, height));
    const canvas = new OffscreenCanvas(Math.round(width * zoom), Math.round(height * zoom));
    paint(canvas, this.pane, Math.max(1, canvas.width / 800));
    return canvas;
  }

  dispose() {
    this.resizing.disconnect();
    this.pane.picture?.bitmap.close();
    this.pane.picture = null;
  }

  #at(event) {
    const box = this.canvas.getBoundingClientRect();
    return [within((event.clientX - box.left) / box.width), within((event.clientY - box.top) / box.height)];
  }

  #pixels([x, y]) {
    return [Math.round(x * this.pane.picture.width), Math.round(y * this.pane.picture.height)];
  }

  #point(place) {
    if (mode() === "gaze") {
      // There is nothing new to draw until the answer comes.
      state.gaze = place;
      for (const pane of state.panes) if (pane.picture && pane.whole) pane.slots.next.want(pane.choice, { history: pane.history });
    }
    if (mode() === "areas") this.editor.move(this.#pixels(place));
  }

  #down(event) {
    if (event.button) return;
    this.cursor = null;
    if (mode() === "gaze") {
      fixate(this.#at(event));
      change({ gaze: null });
    } else if (mode() === "areas") {
      this.canvas.setPointerCapture(event.pointerId);
      this.editor.press(this.#pixels(this.#at(event)));
    }
  }

  #press(event) {
    if (!["gaze", "areas"].includes(mode()) || event.ctrlKey || event.metaKey || event.altKey) return;
    const isGaze = mode() === "gaze";
    const place = this.cursor ?? state.gaze ?? [0.5, 0.5];
    if (STEPS[event.key]) {
      this.cursor = place.map((value, axis) => within(value + STEPS[event.key][axis] * (event.shiftKey ? 0.004 : 0.025)));
      this.#point(this.cursor);
    } else if (event.key === "Enter" || event.key === " ") {
      this.cursor = place;
      if (isGaze) {
        fixate(place);
        change({ gaze: null });
      } else this.editor.corner(this.#pixels(place));
    } else if (event.key === "Backspace" || event.key === "Delete") {
      if (isGaze) undoFixation();
      else this.editor.removeSelected();
    } else if (event.key === "Escape") {
      if (isGaze) change({ history: [] });
      else this.editor.cancel();
    } else return;
    event.preventDefault();
    this.draw();
  }
}
