// Opening things: dropped, pasted or chosen files, samples, and a study's stimuli.

import { upload } from "./api.js";
import { Pane } from "./pane.js";
import { RECORDED, change, kind, state } from "./state.js";

const MOST_LISTED = 100;
const suffix = (name) => name.toLowerCase().match(/\.[^.]*$/)?.[0];
const kindOf = (name) => (state.server.mesh_suffixes.includes(suffix(name)) ? "mesh" : "picture");

export const itemOf = (origin, id, name = id) => ({ origin, id, name, kind: kindOf(name), isRead: origin !== "upload" });
const newPane = (item, model) => new Pane(item, model, { chooseFiles, close, replace });

function setPanes(wanted) {
  const panes = wanted.map(([item, model], n) => {
    const old = state.panes[n];
    return old?.item === item && old.model === model ? old : newPane(item, model);
  });
  for (const old of state.panes) if (!panes.includes(old)) old.dispose();
  change({ panes, history: [], gaze: null, selected: null });
}

function modelFor(item) {
  const used = state.panes.find((pane) => pane.item.kind === item.kind && pane.model !== RECORDED);
  return used?.model ?? state.server.defaults[item.kind];
}

// In a comparison of two files, `side` says which one to replace.
export function open(item, side = state.panes.length - 1) {
  const [first, second] = state.panes;
  const isSameKind = item.kind === kind();
  if (item.origin === "study" && first?.item.origin !== "study") {
    state.modes.picture = "paths";
    return setPanes([[item, RECORDED], [item, modelFor(item)]]);
  }
  if (!isSameKind || (first.item.origin === "study" && item.origin !== "study")) return setPanes([[item, modelFor(item)]]);
  const isOfTwoFiles = second && first.item !== second.item;
  setPanes(state.panes.map((pane, n) => [isOfTwoFiles && n !== side ? pane.item : item, pane.model]));
}

export function replace(pane, item) {
  const model = pane.model === RECORDED && item.origin !== "study" ? modelFor(item) : pane.model;
  setPanes(state.panes.map((each) => (each === pane ? [item, model] : [each.item, each.model])));
}

export function compare(model) {
  const [first] = state.panes;
  const usual = first.item.kind === "mesh" ? ["lee", "curvature"] : [state.server.defaults.picture, "kubota", "gbvs"];
  const second = newPane(first.item, model ?? usual.find((name) => name !== first.model));
  Object.assign(second, { page: first.page, up: first.up });
  state.panes[1]?.dispose();
  change({ panes: [first, second] });
}

export function close(pane) {
  pane.dispose();
  change({ panes: state.panes.filter((each) => each !== pane) });
}

export const goHome = () => setPanes([]);

// `onto` is the pane that the files were dropped on, if any.
export async function openFiles(files, onto) {
  // With materials or buffers among them, the pictures are a mesh's textures.
  const hasParts = files.some((file) => [".mtl", ".bin", ".gltf"].includes(suffix(file.name)));
  const meshes = files.filter((file) => kindOf(file.name) === "mesh");
  const wholes = hasParts && meshes.length ? meshes : files;
  const parts = files.filter((file) => !wholes.includes(file));
  const opened = [];
  change({ notice: null });
  for (const file of wholes) {
    try {
      const id = await send(file);
      for (const part of parts) await send(part, id);
      opened.push(itemOf("upload", id, file.name));
    } catch (error) {
      change({ notice: `${file.name}: ${error.message}` });
    }
  }
  change({ upload: null, items: [...opened, ...state.items].filter((item, n) => item.origin !== "upload" || n < MOST_LISTED) });
  const [first, second] = opened;
  if (opened.length === 2 && first.kind === second.kind) setPanes([[first, modelFor(first)], [second, modelFor(first)]]);
  else if (first && state.panes.length === 2 && onto?.item.kind === first.kind) {
    const other = state.panes.find((pane) => pane !== onto);
    if (other.model !== RECORDED) onto.model = other.model;
    replace(onto, first);
  } else if (first) open(first);
}

function send(file, beside) {
  const limit = state.server.max_upload_bytes;
  if (file.size > limit) throw new Error(`It is over the limit of ${limit / 2 ** 30} GB. Use “foveate predict” for it.`);
  change({ upload: { name: file.name, done: 0 } });
  return upload(file, beside, (done) => change({ upload: { name: file.name, done } }));
}

export function chooseFiles() {
  const accept = [...state.server.suffixes, ".mtl", ".bin"].join();
  const input = Object.assign(document.createElement("input"), { type: "file", multiple: true, accept });
  input.onchange = () => openFiles([...input.files]);
  input.click();
}

export function listenForFiles() {
  addEventListener("dragover", (event) => {
    event.preventDefault();
    if (event.dataTransfer.types.includes("Files") && !state.isDragging) change({ isDragging: true });
  });
  addEventListener("dragleave", (event) => event.relatedTarget || change({ isDragging: false }));
  addEventListener("drop", (event) => {
    event.preventDefault();
    change({ isDragging: false });
    const side = event.target.closest?.(".pane")?.dataset.side;
    openFiles([...event.dataTransfer.files], state.panes[side]);
  });
  addEventListener("paste", (event) => {
    if (event.clipboardData.files.length) openFiles([...event.clipboardData.files]);
  });
}
