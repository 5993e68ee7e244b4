// One file seen through one model: the questions it asks the server, and its card.

import { Slot } from "./api.js";
import { areasOf } from "./areas.js";
import { button, capital, icon, iconButton, select } from "./controls.js";
import { h } from "./dom.js";
import { MeshView } from "./mesh.js";
import { PictureView } from "./picture.js";
import { RECORDED, change, mode, state } from "./state.js";

async function decoded(picture) {
  return { ...picture, bitmap: await createImageBitmap(new Blob([picture.jpeg])) };
}

export class Pane {
  page = 1;
  up = "y";

  // `actions` are what its buttons do to the page: { chooseFiles, close, replace }.
  constructor(item, model, actions) {
    Object.assign(this, { item, model, actions });
    const route = item.kind === "mesh" ? "mesh" : "map";
    this.slots = {
      picture: new Slot("picture", decoded),
      whole: new Slot(route),
      varied: new Slot(route), // on the other pane's scale, or simplified
      next: new Slot("next"),
      paths: new Slot("paths"),
      shares: new Slot("shares"),
    };
    this.view = item.kind === "mesh" ? new MeshView(this) : new PictureView(this);
  }

  get source() {
    return { origin: this.item.origin, id: this.item.id, page: this.page, up: this.up };
  }

  get choice() {
    return { source: this.source, model: this.model, screen: this.item.kind === "mesh" ? undefined : state.screen };
  }

  get modelName() {
    return this.model === RECORDED ? `${capital(state.server.study.noun)}s` : this.model;
  }

  // What tells it from the other pane.
  get label() {
    const other = state.panes.find((pane) => pane !== this);
    if (!other || other.model !== this.model) return this.modelName;
    return other.item === this.item && other.page !== this.page ? `Page ${this.page}` : this.item.name;
  }

  // Whatever is not people's eyes says so.
  get warning() {
    if (this.model === RECORDED) return state.server.study.warning;
    return mode() === "paths" && state.pathKind === "simulated" ? "These viewers are simulated." : "";
  }

  get legend() {
    return `${this.next ? "The next fixation" : "Attention"}, in multiples of chance`;
  }

  get isBusy() {
    return Object.values(this.slots).some((slot) => slot.since && slot !== this.slots.next);
  }

  // The fixations so far and the pointer, in this picture's pixels.
  get history() {
    const { width, height } = this.picture;
    return [...state.history, ...(state.gaze ? [state.gaze] : [])].map(([x, y]) => [x * width, y * height]);
  }

  get keptFaces() {
    return mode() === "simplify" && this.whole ? Math.max(4, Math.round(state.kept * this.whole.face_count)) : undefined;
  }

  askFirst() {
    if (this.item.kind === "picture") this.picture = this.slots.picture.want({ source: this.source, model: "" });
    this.whole = this.slots.whole.want(this.choice);
    this.item.isRead ||= Boolean(this.picture && this.whole);
  }

  // `top` is that of the colour bar, where two panes share one.
  askMore(top) {
    const { slots, choice, whole, picture } = this;
    const when = (isWanted, slot, details) => (whole && isWanted ? slot.want(choice, details?.()) : slot.clear());
    const faces = this.keptFaces;
    const varied = when(top > whole?.top || faces, slots.varied, () => ({ top, faces }));
    this.next = when(picture && mode() === "gaze", slots.next, () => ({ history: this.history }));
    this.paths = when(mode() === "paths", slots.paths);
    const areas = picture && mode() === "areas" ? areasOf(this) : [];
    const shares = when(areas.length, slots.shares, () => ({ areas }));
    this.shares = shares && areas.map((area) => shares[area.name]);
    this.map = this.next ?? varied ?? whole;
  }

  dispose() {
    for (const slot of Object.values(this.slots)) slot.clear();
    this.view.dispose();
  }

  set(changes) {
    Object.assign(this, changes);
    change();
  }

  card(side) {
    const error = Object.values(this.slots).find((slot) => slot.error)?.error ?? this.view.error;
    const isReady = Boolean(this.map && (this.picture || this.item.kind === "mesh"));
    const status = error ? "failed" : this.isBusy || !isReady ? "waiting" : "ready";
    return h("section", { class: "pane", "data-side": side, "data-status": status, "aria-label": `${this.item.name}, ${this.modelName}` },
      this.#header(),
      h("div", { class: `well ${this.item.kind}` },
        this.view.node,
        error ? this.#failure(error) : status === "waiting" && this.#waiting(),
        this.warning && h("p", { class: "tag" }, this.warning)),
      this.#legend());
  }

  #header() {
    const isPair = state.panes.length > 1;
    const models = state.server.models.map((name) => [name, name]);
    const recorded = this.item.origin === "study" ? [[RECORDED, `${capital(state.server.study.noun)}s`]] : [];
    const pages = (this.pages = this.picture?.pages ?? this.pages);
    return h("header", null,
      isPair ? this.#fileMenu() : h("h2", { title: this.item.name }, this.item.name),
      pages > 1 && h("div", { class: "pages" },
        iconButton("Previous page", "previous", () => this.set({ page: Math.max(1, this.page - 1) })),
        h("span", null, `${this.page} of ${pages}`),
        iconButton("Next page", "next", () => this.set({ page: Math.min(pages, this.page + 1) }))),
      h("label", { class: "model" }, !isPair && h("span", { class: "soft" }, "Model"),
        select("Model", [...recorded, ...models], this.model, (model) => this.set({ model }))),
      isPair && iconButton("Close this side", "close", () => this.actions.close(this)));
  }

  // Kept from one frame to the next, since a study's list may be long.
  #fileMenu() {
    if (this.listed === state.items) return this.menu;
    this.listed = state.items;
    const items = state.items.filter((item) => item.kind === this.item.kind);
    const choose = (n) => this.actions.replace(this, items[n]);
    return (this.menu = select("File", items.map((item, n) => [n, item.name]), items.indexOf(this.item), choose, { class: "file" }));
  }

  #waiting() {
    const since = Math.min(...Object.values(this.slots).map((slot) => slot.since ?? Infinity));
    const seconds = Math.floor((performance.now() - since) / 1000);
    let task = `Predicting with ${this.model}`;
    if (this.item.kind === "picture" && !this.picture) task = "Reading the file";
    else if (this.whole || this.model === RECORDED) task = this.keptFaces ? "Simplifying" : "Working";
    return h("div", { class: "card waiting", role: "status" },
      h("p", null, `${task}…`, h("span", { class: "soft", "aria-hidden": true }, seconds > 0 && ` ${seconds} s`)), h("div", { class: "progress" }));
  }

  #failure(error) {
    const retry = () => {
      for (const slot of Object.values(this.slots)) if (slot.error) slot.clear();
      change();
    };
    return h("div", { class: "card failure", role: "alert" }, icon("warning"), h("p", null, error),
      h("div", { class: "row" }, button("Try again", retry), button("Open another file", this.actions.chooseFiles)));
  }

  #legend() {
    const isShown = this.map && state.look === "heat";
    const words = { reveal: "Clear where attention is well above chance, and dark where it is below." }[state.look];
    return h("footer", { class: "soft" },
      h("span", null, isShown ? this.legend : this.map && words),
      isShown && h("div", { class: "legend" }, h("div", { class: "bar" }),
        h("div", { class: "ticks" }, this.map.ticks.map(([place, label]) => h("span", { style: `left: ${place}%` }, label)))));
  }
}
