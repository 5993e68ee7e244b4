// Poses and draws one glTF file at a time with three.js. Arrays go back to renderer.py by PUT.
import * as THREE from "three";
import { RoomEnvironment } from "three/addons/environments/RoomEnvironment.js";
import { MeshoptDecoder } from "three/addons/libs/meshopt_decoder.module.js";
import { DRACOLoader } from "three/addons/loaders/DRACOLoader.js";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { KTX2Loader } from "three/addons/loaders/KTX2Loader.js";

const SIZE = 512;
const LIBS = "./node_modules/three/examples/jsm/libs/";

const renderer = new THREE.WebGLRenderer({ antialias: true, alpha: true });
renderer.setSize(SIZE, SIZE);
renderer.toneMapping = THREE.NeutralToneMapping;

const scene = new THREE.Scene();
const room = new THREE.PMREMGenerator(renderer);
scene.environment = room.fromScene(new RoomEnvironment(), 0.04, 0.1, 100, { size: 64 }).texture;
scene.environmentIntensity = 0.5;
const camera = new THREE.PerspectiveCamera();
const key = new THREE.DirectionalLight(0xffffff, 2);
scene.add(key);

const manager = new THREE.LoadingManager();
const loader = new GLTFLoader(manager)
  .setDRACOLoader(new DRACOLoader().setDecoderPath(`${LIBS}draco/gltf/`))
  .setKTX2Loader(new KTX2Loader().setTranscoderPath(`${LIBS}basis/`).detectSupport(renderer))
  .setMeshoptDecoder(MeshoptDecoder);

let gltf, mixer;

const send = (array) => fetch("/array", { method: "PUT", body: new Blob([array]) }).then(() => {});

function unload() {
  scene.remove(gltf.scene);
  // Materials are not disposed of, so that their compiled shaders serve the next file.
  gltf.scene.traverse((object) => {
    object.geometry?.dispose();
    object.skeleton?.dispose();
    for (const value of Object.values(object.material ?? {})) {
      if (!value?.isTexture) continue;
      value.dispose();
      value.image?.close?.();
    }
  });
  gltf = undefined;
}

export async function load(url) {
  if (gltf) unload();
  // three.js would draw on without a missing texture.
  const missing = [];
  manager.onError = (address) => missing.push(address);
  gltf = await loader.loadAsync(url);
  if (missing.length) throw new Error(`Could not load ${missing.join(", ")}`);
  gltf.scene.traverse((object) => {
    object.frustumCulled = false;
    // Every asset gets the same light. Hiding the node would hide its children.
    if (object.isLight) object.layers.disableAll();
  });
  scene.add(gltf.scene);
  mixer = new THREE.AnimationMixer(gltf.scene);
  return gltf.animations.map(({ name, duration }) => ({ name, duration }));
}

// Without such a clip the asset stays at rest, so a lost animation shows as a difference.
function pose(moment) {
  mixer.stopAllAction();
  const clip = moment && gltf.animations.find(({ name }) => name === moment.clip);
  if (clip) {
    mixer.clipAction(clip).play();
    mixer.setTime(moment.seconds);
  }
  scene.updateMatrixWorld(true);
}

// Nine numbers for each drawn triangle, after morphs, skins and instancing.
export function triangles(moment) {
  pose(moment);
  const parts = [];
  const point = new THREE.Vector3();
  gltf.scene.traverseVisible((mesh) => {
    if (!mesh.isMesh) return;
    const { index, attributes } = mesh.geometry;
    const count = attributes.position.count;
    for (let copy = 0; copy < (mesh.isInstancedMesh ? mesh.count : 1); copy++) {
      const matrix = new THREE.Matrix4();
      if (mesh.isInstancedMesh) mesh.getMatrixAt(copy, matrix);
      matrix.premultiply(mesh.matrixWorld);
      const points = new Float64Array(3 * count);
      for (let i = 0; i < count; i++) {
        mesh.getVertexPosition(i, point).applyMatrix4(matrix).toArray(points, 3 * i);
      }
      const corners = new Float64Array(9 * Math.floor((index?.count ?? count) / 3));
      for (let i = 0; i < corners.length / 3; i++) {
        point.fromArray(points, 3 * (index ? index.getX(i) : i)).toArray(corners, 3 * i);
      }
      parts.push(corners);
    }
  });
  return send(new Blob(parts));
}

function aim(shot) {
  pose(shot.moment);
  Object.assign(camera, { fov: shot.fov, near: shot.near, far: shot.far });
  camera.position.fromArray(shot.eye);
  camera.lookAt(...shot.target);
  camera.updateProjectionMatrix();
  key.position.set(-0.6, 0.7, 0.7).applyQuaternion(camera.quaternion);
}

// Premultiplied RGBA, bottom row first.
export function pictures(shots) {
  const gl = renderer.getContext();
  const all = shots.map((shot) => {
    aim(shot);
    renderer.render(scene, camera);
    const pixels = new Uint8Array(4 * SIZE * SIZE);
    gl.readPixels(0, 0, SIZE, SIZE, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
    return pixels;
  });
  if (gl.isContextLost()) throw new Error("WebGL lost its context.");
  return send(new Blob(all));
}

// The value at each pixel, for a file of one mesh and a value for each of its vertices.
export function vertexValues({ shots, values }) {
  gltf.scene.traverse((mesh) => {
    mesh.geometry?.setAttribute("value", new THREE.Float32BufferAttribute(values, 1));
  });
  scene.overrideMaterial = new THREE.ShaderMaterial({
    side: THREE.DoubleSide,
    vertexShader: `attribute float value; varying float shown;
      void main() {
        shown = value;
        gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
      }`,
    fragmentShader: "varying float shown; void main() { gl_FragColor = vec4(shown); }",
  });
  const target = new THREE.WebGLRenderTarget(SIZE, SIZE, { type: THREE.FloatType });
  renderer.setRenderTarget(target);
  const all = shots.map((shot) => {
    aim(shot);
    renderer.render(scene, camera);
    const pixels = new Float32Array(4 * SIZE * SIZE);
    renderer.readRenderTargetPixels(target, 0, 0, SIZE, SIZE, pixels);
    return pixels;
  });
  renderer.setRenderTarget(null);
  target.dispose();
  scene.overrideMaterial = null;
  return send(new Blob(all));
}
