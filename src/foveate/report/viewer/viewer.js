// A mesh that turns, coloured by attention. It shows what report/mesh_viewer.py packs.

import { dispose, materialsOf, plainMaterial } from "./materials.js";
import * as three from "./three.js";

const BACKGROUND = 0x2c2c2c;
const KEY_TURN = Math.PI / 18;
const SLOW_FRAME_MS = 35;
const SETTLE_MS = 250;
const LOOKS = ["plain", "heat", "reveal"];
// A packet's arrays, as attributes of these names and widths.
const ATTRIBUTES = { points: ["position", 3], levels: ["level", 1], uv: ["uv", 2], normals: ["normal", 3], tints: ["tint", 3] };

function geometryOf(mesh, prefix) {
  const geometry = new three.BufferGeometry();
  for (const [key, [name, width]] of Object.entries(ATTRIBUTES)) {
    const array = mesh[prefix + key];
    if (array) geometry.setAttribute(name, new three.BufferAttribute(array, width, !(array instanceof Float32Array)));
  }
  let start = 0;
  mesh[`${prefix}counts`].forEach((count, material) => {
    if (count) geometry.addGroup(3 * start, 3 * count, material);
    start += count;
  });
  return geometry.setIndex(new three.BufferAttribute(mesh[`${prefix}faces`], 1));
}

export class Viewer {
  onturn = () => {};
  #geometries = [];
  #materials = [];
  #isSlow = false;
  #isDue = false;

  // Throws where the browser has no WebGL.
  constructor() {
    this.renderer = new three.WebGLRenderer();
    this.renderer.setClearColor(BACKGROUND);
    this.canvas = this.renderer.domElement;
    this.canvas.tabIndex = 0;
    this.canvas.role = "application";
    this.canvas.ariaLabel = "The mesh. Arrow keys turn it, plus and minus zoom, B gives the best view.";
    this.camera = new three.PerspectiveCamera(30, 1, 0.02, 50);
    this.controls = new three.OrbitControls(this.camera, this.canvas);
    Object.assign(this.controls, { minDistance: 0.1, maxDistance: 20 });
    this.controls.addEventListener("change", () => {
      this.#moved();
      this.onturn();
    });
    this.canvas.addEventListener("keydown", (event) => this.#press(event));
    this.canvas.addEventListener("webglcontextrestored", () => this.draw());

    const colours = new three.DataTexture(new Uint8Array(4 * 256), 256, 1);
    colours.magFilter = colours.minFilter = three.LinearFilter;
    this.uniforms = { colours: { value: colours }, look: { value: 1 }, chance: { value: 0 }, hasTints: { value: false } };
    this.plain = plainMaterial(this.uniforms);
    this.surface = new three.Mesh(undefined, this.plain);
    this.edges = new three.Mesh(undefined, new three.MeshBasicMaterial({
      wireframe: true, color: 0x101014, transparent: true, opacity: 0.8,
    }));
    this.edges.visible = false;
    this.scene = new three.Scene().add(this.surface, this.edges);
    this.resizing = new ResizeObserver(() => this.draw());
    this.resizing.observe(this.canvas);
  }

  // What was shown before stays until the textures are decoded.
  async show(mesh) {
    if (mesh === this.mesh) return;
    this.mesh = mesh;
    const materials = mesh.materials.length ? await materialsOf(mesh, this.uniforms) : [];
    if (mesh !== this.mesh) return;
    this.surface.material = [this.plain, ...materials];
    this.#materials.forEach(dispose);
    this.#materials = materials;
    for (const geometry of this.#geometries) geometry.dispose();
    this.#geometries = (mesh.coarse_faces ? ["", "coarse_"] : [""]).map((prefix) => geometryOf(mesh, prefix));
    const texture = this.uniforms.colours.value;
    for (let n = 0; n < 256; n++) texture.image.data.set(mesh.colours.subarray(3 * n, 3 * n + 3), 4 * n);
    texture.needsUpdate = true;
    this.uniforms.chance.value = mesh.chance;
    this.uniforms.hasTints.value = Boolean(mesh.tints);
    this.#drawSoon();
  }

  style(look, hasEdges = false) {
    if (LOOKS[this.uniforms.look.value] === look && this.edges.visible === hasEdges) return;
    this.uniforms.look.value = LOOKS.indexOf(look);
    this.edges.visible = hasEdges;
    this.#drawSoon();
  }

  bestView() {
    this.controls.target.set(0, 0, 0);
    this.camera.position.set(...this.mesh.eye);
    this.controls.update();
  }

  follow(other) {
    this.controls.target.copy(other.controls.target);
    this.camera.position.copy(other.camera.position);
    this.camera.quaternion.copy(other.camera.quaternion);
    this.#moved();
  }

  draw() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (!this.mesh || !this.#geometries.length || !width || !height) return;
    const isRough = this.#isSlow && Boolean(this.settling);
    // Edges are smoothed by drawing large, which unlike multisampling can be given up for speed.
    const ratio = isRough ? 0.7 : 2;
    const size = [Math.floor(width * ratio), Math.floor(height * ratio)];
    if (size[0] !== this.canvas.width || size[1] !== this.canvas.height) {
      this.renderer.setSize(...size, false);
    }
    this.surface.geometry = this.edges.geometry = this.#geometries.at(isRough ? -1 : 0);
    Object.assign(this.camera, { fov: this.mesh.field_deg, aspect: width / height });
    this.camera.zoom = Math.min(1, width / height / this.mesh.aspect);
    this.camera.updateProjectionMatrix();
    this.renderer.render(this.scene, this.camera);
  }

  dispose() {
    this.mesh = null;
    this.resizing.disconnect();
    this.controls.dispose();
    this.renderer.dispose();
    this.renderer.forceContextLoss();
  }

  // Without a graphics card, a rougher picture keeps up with the hand until it stops.
  #moved() {
    clearTimeout(this.settling);
    this.settling = setTimeout(() => {
      this.settling = null;
      if (this.#isSlow) this.#drawSoon();
    }, SETTLE_MS);
    this.#drawSoon();
  }

  #drawSoon() {
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => {
      this.#isDue = false;
      const began = performance.now();
      this.draw();
      if (!this.mesh || !this.#geometries.length || this.#isSlow) return;
      // Reading a pixel waits for the drawing. The first one also pays for the upload.
      const gl = this.renderer.getContext();
      gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4));
      this.#isSlow = this.timed === this.#geometries && performance.now() - began > SLOW_FRAME_MS;
      this.timed = this.#geometries;
    });
  }

  #press(event) {
    const action = {
      ArrowLeft: () => this.controls.rotateLeft(-KEY_TURN),
      ArrowRight: () => this.controls.rotateLeft(KEY_TURN),
      ArrowUp: () => this.controls.rotateUp(-KEY_TURN),
      ArrowDown: () => this.controls.rotateUp(KEY_TURN),
      "+": () => this.controls.dollyIn(0.85),
      "=": () => this.controls.dollyIn(0.85),
      "-": () => this.controls.dollyOut(0.85),
      b: () => this.bestView(),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}
