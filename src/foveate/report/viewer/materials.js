// How a surface is painted: in its own materials, or by attention. See report/viewer_materials.py.

import * as three from "./three.js";

const WRAPS = { repeat: three.RepeatWrapping, clamp: three.ClampToEdgeWrapping, mirror: three.MirroredRepeatWrapping };
const PLAIN = { textures: {}, cutoff: null, normal_scale: 1, is_unlit: false, is_two_sided: true };

const vertexShader = `
  attribute float level;
  attribute vec3 tint;
  varying float shade;
  varying vec3 place, authored, own, st;
  void main() {
    shade = level;
    own = tint;
    st = vec3(uv, 1.0);
    authored = normalMatrix * normal;
    place = (modelViewMatrix * vec4(position, 1.0)).xyz;
    gl_Position = projectionMatrix * vec4(place, 1.0);
  }`;

const at = (slot) => `vec2(dot(${slot}_u, st), dot(${slot}_v, st))`;
// A picture's top row is at v = 1.
const texel = (slot) => `texture2D(${slot}, ${at(slot)} * vec2(1.0, -1.0) + vec2(0.0, 1.0)).rgb`;

// Unless the file has normals, they come from the picture itself, so any winding and any sharp
// edge is lit rightly. Colours stay in sRGB, as in the still pictures.
const fragmentShader = `
  uniform sampler2D colours, base, emission, opacity, normal_map;
  uniform vec3 base_u, base_v, emission_u, emission_v, opacity_u, opacity_v, normal_map_u, normal_map_v;
  uniform int look;
  uniform float chance, cutoff, normalScale;
  uniform bool isUnlit, hasTints;
  varying float shade;
  varying vec3 place, authored, own, st;
  void main() {
    vec3 across = dFdx(place), up = dFdy(place);
    vec3 normal = normalize(cross(normalize(across), normalize(up)));
    if (length(authored) > 0.1) normal = normalize(dot(authored, normal) < 0.0 ? -authored : authored);
    #ifdef NORMAL_MAP
      vec2 a = dFdx(${at("normal_map")}), b = dFdy(${at("normal_map")});
      vec3 tilt = 2.0 * ${texel("normal_map")} - 1.0;
      float handedness = sign(a.x * b.y - b.x * a.y) * (gl_FrontFacing ? 1.0 : -1.0);
      if (look != 1 && handedness != 0.0) {
        vec3 u = b.y * across - a.y * up, v = a.x * up - b.x * across;
        u = normalize(u - dot(u, normal) * normal);
        v = normalize(v - dot(v, normal) * normal);
        normal = normalize(tilt.z * normal + normalScale * handedness * (tilt.x * u + tilt.y * v));
      }
    #endif
    float light = 0.18 + 0.3 * abs(normal.z) + 0.48 * max(dot(normal, vec3(-0.4, 0.6, 0.7)), 0.0);
    vec3 colour = hasTints ? own : vec3(0.92);
    #ifdef BASE
      colour = ${texel("base")} * (hasTints ? own : vec3(1.0));
    #endif
    if (!isUnlit) colour *= light;
    #ifdef EMISSION
      colour = pow(pow(colour, vec3(2.2)) + pow(${texel("emission")}, vec3(2.2)), vec3(1.0 / 2.2));
    #endif
    vec3 heat = texture2D(colours, vec2((shade * 255.0 + 0.5) / 256.0, 0.5)).rgb;
    if (look == 1) colour = 0.84 * heat * (0.35 + 0.8 * light) + 0.24 * light;
    if (look == 2) colour *= mix(0.12, 1.08, smoothstep(0.8, 1.8, shade / chance));
    float alpha = 1.0;
    #ifdef OPACITY
      alpha = ${texel("opacity")}.r;
      if (alpha < (cutoff < 0.0 ? 0.02 : cutoff)) discard;
      if (cutoff >= 0.0) alpha = 1.0;
    #endif
    gl_FragColor = vec4(colour, alpha);
  }`;

function materialOf(described, shared, pictures) {
  const own = { cutoff: described.cutoff ?? -1, normalScale: described.normal_scale, isUnlit: described.is_unlit };
  const defines = {};
  for (const [slot, { span, wrap, placement }] of Object.entries(described.textures)) {
    own[slot] = Object.assign(pictures.get(span[0]).clone(), { wrapS: WRAPS[wrap[0]], wrapT: WRAPS[wrap[1]] });
    [own[`${slot}_u`], own[`${slot}_v`]] = placement;
    defines[slot.toUpperCase()] = true;
  }
  const uniforms = Object.fromEntries(Object.entries(own).map(([name, value]) => [name, { value }]));
  return new three.ShaderMaterial({
    vertexShader, fragmentShader, defines, uniforms: { ...shared, ...uniforms },
    side: described.is_two_sided ? three.DoubleSide : three.FrontSide,
    transparent: Boolean(defines.OPACITY) && described.cutoff === null,
    polygonOffset: true, polygonOffsetFactor: 1, polygonOffsetUnits: 1,
  });
}

export const plainMaterial = (shared) => materialOf(PLAIN, shared);

// One for each of a packet's materials. `shared` are the uniforms that the viewer sets.
export async function materialsOf(mesh, shared) {
  const spans = new Map(mesh.materials.flatMap((each) => Object.values(each.textures).map(({ span }) => span)));
  const pictures = new Map(await Promise.all([...spans].map(async ([start, stop]) => {
    const bitmap = await createImageBitmap(new Blob([mesh.pictures.subarray(start, stop)]));
    return [start, Object.assign(new three.Texture(bitmap), { flipY: false, anisotropy: 4 })];
  })));
  return mesh.materials.map((each) => materialOf(each, shared, pictures));
}

export function dispose(material) {
  for (const slot of Object.keys(material.defines)) material.uniforms[slot.toLowerCase()].value.dispose();
  material.dispose();
}
