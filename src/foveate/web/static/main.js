// The page as a whole.

import { ask } from "./api.js";
import { forgetSavedAreas, undo } from "./areas.js";
import { button, count, iconButton, segments } from "./controls.js";
import { h, render } from "./dom.js";
import { fileList, startScreen } from "./file_list.js";
import { chooseFiles, close, compare, goHome, itemOf, listenForFiles, open } from "./files.js";
import { panel } from "./panel.js";
import { player } from "./player.js";
import { change, kind, mode, onChange, setMode, state } from "./state.js";

const LOOKS = [["heat", "Heat"], ["reveal", "Reveal"], ["plain", "Plain"]];
const MODES = {
  picture: [["none", "Map"], ["spots", "Hot spots"], ["paths", "Scanpath"], ["gaze", "Live gaze"], ["areas", "Areas"]],
  mesh: [["surface", "Attention"], ["simplify", "Simplify"]],
};
const root = document.documentElement;

function switchTheme() {
  const isDark = root.style.colorScheme ? root.style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.style.colorScheme = isDark ? "light" : "dark";
}

function top() {
  const { study } = state.server;
  return h("header", { class: "top" },
    h("button", { type: "button", class: "brand", title: "The first screen", onclick: goHome }, h("img", { src: "static/logo.svg", alt: "" }), "foveate"),
    h("p", { class: "grow soft" }, study && [h("strong", null, study.title), ` · ${count(study.viewers, study.noun)} `,
      study.warning && h("span", { class: "warn" }, `· ${study.warning} ${study.meaning}`)]),
    button("Open", chooseFiles, { symbol: "open" }),
    iconButton("Light or dark", "theme", switchTheme));
}

function workspace() {
  const isPair = state.panes.length > 1;
  return h("div", { class: "workspace" },
    fileList(),
    h("main", { class: "stage" },
      h("div", { class: "toolbar" },
        segments("Show", MODES[kind()], mode(), setMode),
        h("span", { class: "grow" }),
        segments("Look", LOOKS, state.look, (look) => change({ look })),
        button("Compare", () => (isPair ? close(state.panes[1]) : compare()), { symbol: "compare", "aria-pressed": isPair })),
      h("div", { class: "panes" }, state.panes.map((pane, side) => pane.card(side))),
      mode() === "paths" && player()),
    panel());
}

function messages() {
  const { upload, notice } = state;
  return h("div", { class: "messages" },
    upload && h("div", { class: "card waiting", role: "status" }, h("p", null, `Opening ${upload.name}…`), h("progress", { value: upload.done })),
    notice && h("div", { class: "card notice", role: "alert" }, h("p", null, notice), iconButton("Dismiss", "close", () => change({ notice: null }))));
}

function update() {
  const { panes } = state;
  forgetSavedAreas();
  for (const pane of panes) pane.askFirst();
  const sharedTop = panes.length > 1 && state.sameScale ? Math.max(...panes.map((pane) => pane.whole?.top ?? 0)) : 0;
  for (const pane of panes) pane.askMore(sharedTop);
  root.classList.toggle("dragging", state.isDragging);
  render(document.getElementById("app"), [top(), panes.length ? workspace() : startScreen(), messages()]);
  for (const pane of panes) pane.view.draw();
  const title = [panes[0]?.item.name, "foveate"].filter(Boolean).join(" · ");
  if (document.title !== title) document.title = title;
}

addEventListener("keydown", (event) => {
  const isUndo = event.key === "z" && (event.ctrlKey || event.metaKey) && event.target.type !== "text";
  if (isUndo && mode() === "areas") undo();
});

const server = await ask("start");
state.server = server;
state.items = [
  ...(server.study?.stimuli ?? []).map((name) => itemOf("study", name)),
  ...server.samples.map((name) => itemOf("sample", name)),
];
root.style.setProperty("--heat", `linear-gradient(to right, ${server.colours.filter((_, n) => n % 15 === 0).map((colour) => `rgb(${colour})`)})`);
onChange(update);
listenForFiles();
setInterval(() => state.panes.some((pane) => pane.isBusy) && change(), 500);
if (server.study) open(state.items[0]);
change();
