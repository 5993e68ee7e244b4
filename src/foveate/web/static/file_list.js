// The list of things to open: beside the panes, and on the first screen.

import { button, count, icon } from "./controls.js";
import { h, render } from "./dom.js";
import { chooseFiles, open } from "./files.js";
import { state } from "./state.js";

const list = Object.assign(document.createElement("nav"), { className: "file-list", ariaLabel: "Files" });
let renderedKey;
let filter = "";

function tile(item, isTabStop = true) {
  const address = item.kind === "picture"
    ? item.isRead && `api/thumbnail?${new URLSearchParams({ origin: item.origin, id: item.id })}`
    : item.origin === "sample" && `static/${item.id}.jpg`;
  const isCurrent = state.panes.some((pane) => pane.item === item);
  return h("button", { type: "button", class: "tile", key: item.origin + item.id, title: item.name, "aria-current": isCurrent, tabindex: isTabStop ? 0 : -1, onclick: () => open(item) },
    h("span", { class: "thumb" }, address ? h("img", { loading: "lazy", src: address, alt: "", draggable: "false" }) : icon(item.kind)),
    h("span", null, item.name));
}

// The list is one stop for Tab, however long. Arrow keys move within it.
list.onkeydown = (event) => {
  const step = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[event.key];
  const tiles = [...list.querySelectorAll(".tile")];
  if (!step || !tiles.includes(event.target)) return;
  event.preventDefault();
  tiles[tiles.indexOf(event.target) + step]?.focus();
};

function scrollToCurrent() {
  const isOnScreen = list.getBoundingClientRect().top >= 0;
  if (isOnScreen) list.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

export function fileList() {
  // A study may have thousands of stimuli, and the page changes with every move of the pointer.
  const key = JSON.stringify([filter, state.panes.map(({ item }) => [item.id, item.isRead]), state.items[0].id]);
  if (key === renderedKey) return list;
  renderedKey = key;
  const listed = state.items.filter((item) => item.name.toLowerCase().includes(filter));
  const tabStop = listed.find((item) => item === state.panes[0]?.item) ?? listed[0];
  const search = h("input", {
    type: "search", placeholder: "Find", "aria-label": "Find a file",
    oninput: (event) => {
      filter = event.target.value.toLowerCase();
      fileList();
    },
  });
  render(list, [state.items.length > 12 && search, [["upload", "Your files"], ["study", "Stimuli"], ["sample", "Samples"]].map(([origin, title]) => {
    const items = listed.filter((item) => item.origin === origin);
    return items.length > 0 && h("div", null, h("h3", null, title), items.map((item) => tile(item, item === tabStop)));
  })]);
  if (!filter) requestAnimationFrame(scrollToCurrent);
  return list;
}

export function startScreen() {
  const { study, defaults } = state.server;
  const group = (title, origin) => {
    const items = state.items.filter((item) => item.origin === origin).slice(0, 12);
    return items.length > 0 && h("section", null, h("h3", null, title), h("div", { class: "tiles" }, items.map((item) => tile(item))));
  };
  return h("main", { class: "welcome" },
    h("h1", null, "See where people will look"),
    h("p", { class: "lead" }, "Attention on designs, photographs and 3D models, predicted on this computer."),
    h("div", { class: "target" }, icon("open"),
      h("p", null, h("strong", null, "Drop or paste a picture, a PDF or a mesh")),
      h("p", { class: "soft" }, "Drop two versions of a design to compare them."),
      button("Choose files", chooseFiles, { class: "primary" })),
    group("Your files", "upload"),
    study && group(`${study.title}: ${count(study.viewers, study.noun)}`, "study"),
    group("Or try a sample", "sample"),
    h("p", { class: "soft" }, `Your files stay on this computer. The model is ${defaults.picture}; you can choose another once a file is open.`));
}
