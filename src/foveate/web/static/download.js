// Saving what is on the screen, as pictures, tables and meshes.

import { request } from "./api.js";
import { areasOf } from "./areas.js";
import { button } from "./controls.js";
import { h } from "./dom.js";
import { FONT } from "./marks.js";
import { shownPaths } from "./player.js";
import { RECORDED, change, complain, kind, mode, state } from "./state.js";

let running = null;

function save(blob, pane, ending) {
  const stem = pane.item.name.replace(/\.[^.]*$/, "") + (pane.pages > 1 ? `-page-${pane.page}` : "");
  const link = document.createElement("a");
  link.download = `${stem}.${pane.modelName.toLowerCase().replaceAll(" ", "-")}.${ending}`;
  link.href = URL.createObjectURL(blob);
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

async function saveEach(route, ending, details = () => ({})) {
  for (const pane of state.panes) save(await (await request(route, { ...pane.choice, ...details(pane) })).blob(), pane, ending);
}

async function saveTable(ending, rowsOf) {
  const rows = state.panes.flatMap((pane) => rowsOf(pane).map((row) => ({ input: pane.item.name, page: pane.pages > 1 ? pane.page : undefined, model: pane.modelName.toLowerCase(), ...row })));
  const columns = [...new Set(["input", ...rows.flatMap((row) => Object.keys(row).filter((name) => row[name] !== undefined))])];
  save(await (await request("table.csv", { columns, rows })).blob(), state.panes[0], ending);
}

const rounded = (value, digits) => (value == null ? value : Number(value.toFixed(digits)));

const TABLES = {
  spots: ["Hot spots", "hot-spots.csv", (pane) =>
    pane.whole.spots.map(({ x, y, share }, n) => ({ rank: n + 1, x: rounded(x, 1), y: rounded(y, 1), share: rounded(share, 4) }))],
  paths: ["Scanpaths", "scanpaths.csv", (pane) => shownPaths(pane).flatMap((path) =>
    path.fixations.map(([x, y, start_ms, duration_ms], order) => ({
      subject: path.subject, order, x, y, start_ms: path.has_starts ? start_ms : null, duration_ms: path.has_durations ? duration_ms : null,
    })))],
  areas: ["Areas", "areas.csv", (pane) => areasOf(pane).map(({ name, shape, points }, n) => ({
    area: name, shape, corners: points.map((point) => point.join(" ")).join("; "),
    ...Object.fromEntries(Object.entries(pane.shares[n]).map(([column, value]) => [column, rounded(value, 4)])),
  }))],
};

function caption(pane) {
  return pane.model === RECORDED ? pane.warning || "Recorded gaze." : `Predicted by ${pane.model}. ${pane.warning}`;
}

// Drawn in a strip 600 wide and 64 high.
function drawFooter(pen, pane) {
  Object.assign(pen, { fillStyle: "#1c1b22", font: `600 13px ${FONT}`, textAlign: "left" }).fillText(pane.item.name, 14, 27, 320);
  Object.assign(pen, { fillStyle: "#5f5d6b", font: `11px ${FONT}` }).fillText(caption(pane), 14, 45, 320);
  if (state.look !== "heat") return;
  Object.assign(pen, { font: `10px ${FONT}` }).fillText(pane.legend, 356, 20);
  pen.textAlign = "center";
  for (const [place, label] of pane.map.ticks) pen.fillText(label, 356 + 2.24 * place, 49);
  pen.fillStyle = pen.createLinearGradient(356, 0, 580, 0);
  state.server.colours.forEach((colour, n) => pen.fillStyle.addColorStop(n / 255, `rgb(${colour})`));
  pen.fillRect(356, 26, 224, 9);
}

async function savePicture() {
  const shots = state.panes.map((pane) => pane.view.snapshot());
  const width = Math.max(...shots.map((shot) => shot.width));
  const heights = shots.map((shot) => Math.round((shot.height * width) / shot.width));
  const [top, unit] = [Math.max(...heights), width / 600];
  const gap = Math.round(8 * unit);
  const sheet = new OffscreenCanvas(shots.length * (width + gap) - gap, top + Math.round(64 * unit));
  const pen = sheet.getContext("2d");
  Object.assign(pen, { fillStyle: "#fff", imageSmoothingQuality: "high" }).fillRect(0, 0, sheet.width, sheet.height);
  shots.forEach((shot, n) => {
    pen.setTransform(1, 0, 0, 1, n * (width + gap), 0);
    pen.drawImage(shot, 0, 0, width, heights[n]);
    pen.setTransform(unit, 0, 0, unit, n * (width + gap), top);
    drawFooter(pen, state.panes[n]);
  });
  save(await sheet.convertToBlob(), state.panes[0], `${shots.length > 1 ? "comparison" : state.look}.png`);
}

function offers() {
  const picture = ["This view", "PNG", savePicture];
  if (kind() === "mesh") {
    const mesh = mode() === "simplify"
      ? ["Simplified mesh", "GLB", () => saveEach("mesh.glb", "simplified.glb", (pane) => ({ faces: pane.keptFaces }))]
      : ["Coloured mesh", "GLB", () => saveEach("mesh.glb", "attention.glb")];
    return [picture, mesh, ["Value per vertex", "NPY", () => saveEach("values.npy", "values.npy")]];
  }
  const details = (pane) => (mode() === "gaze" ? { history: pane.history } : {});
  const [label, ending, rowsOf] = TABLES[mode()] ?? TABLES.spots;
  return [picture, [label, "CSV", () => saveTable(ending, rowsOf)], ["Full-size grey map", "PNG", () => saveEach("map.png", "map.png", details)]];
}

export function downloads() {
  const isReady = state.panes.every((pane) => pane.map && !pane.isBusy);
  const start = (label, work) => async () => {
    if (running) return;
    change(void (running = label));
    await work().catch(complain);
    change(void (running = null));
  };
  return [
    h("h3", null, "Download"),
    h("div", { class: "downloads" }, offers().map(([label, format, work]) =>
      button([label, h("small", null, running === label ? "Preparing…" : format)], start(label, work), { symbol: "save", disabled: !isReady }))),
  ];
}
