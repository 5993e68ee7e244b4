"""Wavefront's material libraries."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from foveate.core.arrays import Floats
from foveate.core.errors import FoveateError
from foveate.core.material import Material, Statement, Texture, Wrap
from foveate.io.meshes.colours import as_colours
from foveate.io.meshes.companions import CompanionError, companion, warn_of_lost
from foveate.io.meshes.numbers import numbers, read_lines
from foveate.io.meshes.placement import as_affine, bakeable
from foveate.io.meshes.textures import Picture, decode

NO_MATERIAL = "(null)"
"""What Blender writes after `usemtl` for faces that have none."""

_NUMBER = r"\s+[-+]?[\d.,]+(?:e[-+]?\d+)?(?=\s)"
_OPTION = re.compile(
    rf"\s+-(?:([sot]|mm)((?:{_NUMBER}){{1,3}})"
    r"|(bm|blend[uv]|boost|cc|clamp|colorspace|imfchan|texres|type)(\s+\S+)(?=\s))",
    re.IGNORECASE,
)
_OTHER_MAPS = "bump", "norm", "disp", "decal", "refl"
_NORMAL_MAPS = "norm", "map_kn", "map_normal", "map_bump", "bump"
# Every exporter writes these, and roughness stands for them well enough.
_SHADING = {"ka", "ks", "ns", "ni", "illum", "sharpness", "pcr", "anisor"}
_GREY = 0.8


class _Map(NamedTuple):
    statement: Statement
    options: dict[str, str]
    name: str
    fault: CompanionError | None

    @property
    def matrix(self) -> Floats:
        wide, high = [*_floats(self.options.get("s", "")), 1, 1][:2]
        u, v = [*_floats(self.options.get("o", "")), 0, 0][:2]
        return np.array([[wide, 0, u], [0, high, v], [0, 0, 1]], float)


_Line = tuple[str, str, _Map | None]
"""A statement's keyword, its whole text, and its map if it is one."""


class Library:
    """The materials of all the files that an OBJ file's `mtllib` lines name."""

    def __init__(self, folder: Path, entries: Iterable[str]) -> None:
        self._folder = folder
        self._texts: dict[str, tuple[Path, list[str]]] = {}
        self._pictures: dict[Path | str, Picture | None] = {}
        for entry in dict.fromkeys(entries):
            # A line holds one name with spaces in it, or several names.
            if (fault := self._add(entry)) and all([*map(self._add, entry.split())]):
                warn_of_lost(folder, fault)

    def _add(self, name: str) -> CompanionError | None:
        try:
            path = companion(self._folder, self._folder, name)
            text = read_lines(path, naming=rb"newmtl|map_\w+|bump|norm|disp|decal|refl")
        except CompanionError as error:
            return error
        except (OSError, FoveateError):
            return CompanionError(name, "cannot be read. Save it as UTF-8, or export it again.")
        lines: list[str] = []
        for line in text.replace(b"\\\n", b" ").decode(errors="surrogateescape").split("\n"):
            match line.split(maxsplit=1):
                case [keyword, *rest] if keyword.lower() == "newmtl":
                    self._texts.setdefault("".join(rest).strip(), (path.parent, lines := []))
                case [_, *_]:
                    lines.append(line.strip())
        return None

    def material(self, name: str, *, has_uv: bool, has_colours: bool) -> Material:
        """One that no library defines is grey, and still has its name."""
        name = name if name in self._texts else _known(name, self._texts)
        folder, texts = self._texts.get(name, (self._folder, []))
        lines = [self._parsed(folder, text) for text in texts]
        values = {key: _floats(text[len(key) :]) for key, text, found in lines if not found}
        maps = {key: found for key, _, found in lines if found}
        expressed = {"kd", "ke", "d", "tr", "pr", "pm", *_SHADING}

        def number(key: str, default: float, top: float = 1) -> float:
            return min(max([*values.get(key, []), default][0], 0), top)

        def colour(key: str, default: float) -> Texture:
            rgb = [*values.get(key, [])[:3] * 3, default, default, default][:3]
            # Some count colours to 255, but emission above 1 is merely bright.
            return Texture(as_colours(np.clip([[rgb]], 0.0, 1.0 if key == "ke" else None)))

        def drawn(key: str) -> Texture | None:
            picture = self._picture(maps[key]) if key in maps and has_uv else None
            if picture is None or (key in _NORMAL_MAPS[3:] and not _holds_normals(picture)):
                return None
            expressed.add(key)
            options = maps[key].options
            wrap: Wrap = "clamp" if options.get("clamp", "").lower() == "on" else "repeat"
            placement = as_affine(maps[key].matrix @ np.linalg.inv(baked))
            if key != "map_d":
                return Texture(picture.rgb, picture.jpeg, (wrap, wrap), placement)
            channel = options.get("imfchan", "m").lower()
            first = {"g": 1, "b": 2}.get(channel, 0)
            level = picture.alpha if channel == "m" else None
            level = picture.rgb[..., first : first + 1].copy() if level is None else level
            level = level if solid == 1 else (level * np.float32(solid) + 0.5).astype(np.uint8)
            return Texture(level, b"", (wrap, wrap), placement)

        baked = bakeable(maps["map_kd"].matrix) if "map_kd" in maps else np.eye(3)
        # MeshLab and others write `Tr 1` for a solid surface.
        solid = number("d", 1 - number("tr", 0) % 1)
        base = drawn("map_kd") or colour("kd", 1 if has_colours else _GREY)
        if has_colours and not has_uv:
            base = colour("", 1)
        glow = colour("ke", 0)
        veil = Texture(as_colours(np.full((1, 1, 1), float(solid)))) if solid < 1 else None
        key, relief = next(((k, t) for k in _NORMAL_MAPS if (t := drawn(k))), ("", None))
        scale = _floats(maps[key].options.get("bm", "")) if relief else []
        # As Blender converts it.
        shine = 1 - (number("ns", 0, 1000) / 1000) ** 0.5 if "ns" in values else Material.roughness
        material = Material(
            base,
            name,
            emission=drawn("map_ke") or (glow if glow.pixels.any() else None),
            opacity=drawn("map_d") or veil,
            normal_map=relief,
            normal_scale=[*scale, 1][0],
            roughness=number("pr", shine),
            metallic=number("pm", 0),
            statements=tuple(m.statement if m else Statement(text) for _, text, m in lines),
            baked=as_affine(baked),
        )
        # A second line for a picture that is drawn, such as an ambient map, adds nothing.
        shown = {maps[key].name for key in expressed & maps.keys()}
        expressed |= {k for k in ("map_ka", *_NORMAL_MAPS) if k in maps and maps[k].name in shown}
        expressed |= {
            k for k, v in values.items() if v and set(v) <= ({0, 1} if k == "tf" else {0})
        }
        expressed -= {"ke"} if max(values.get("ke") or [0]) > 1 else set()
        rest = (text.split()[0] for key, text, _ in lines if key not in expressed)
        return replace(material, unread=tuple(dict.fromkeys(rest)))

    def _parsed(self, folder: Path, text: str) -> _Line:
        key = text.split()[0].lower()
        if not (key.startswith("map_") or key in _OTHER_MAPS) or len(text) == len(key):
            return key, text, None
        options, at = {}, len(key)
        while option := _OPTION.match(text, at):
            options[(option[1] or option[3]).lower()] = (option[2] or option[4]).strip()
            at = option.end()
        name = text[at:].strip()
        # Some exporters put a bump's strength after its name.
        if late := re.fullmatch(r"(.+?)\s+-bm\s+(\S+)", name):
            name, options["bm"] = late[1], late[2]
        start = text[:at] + (f" -bm {late[2]}" if late else "")
        try:
            file = companion(self._folder, folder, name, is_picture=True).absolute()
        except CompanionError as error:
            return key, text, _Map(Statement(text), options, name, error)
        return key, text, _Map(Statement(start, file), options, name, None)

    def _picture(self, found: _Map) -> Picture | None:
        file = found.statement.file
        if (key := file or found.name) not in self._pictures:
            self._pictures[key], fault = None, found.fault
            try:
                if file:
                    self._pictures[key] = decode(file.read_bytes(), found.name, as_viewed=True)
            except CompanionError as error:
                fault = error
            if fault:
                warn_of_lost(self._folder, fault)
        return self._pictures[key]


def _known(name: str, defined: Iterable[str]) -> str:
    """The name less what follows a #, if that was a comment after all."""
    bare = name.partition("#")[0].strip()
    return bare if bare in defined else name


def _floats(text: str) -> list[float]:
    with suppress(ValueError):
        return [x for x in numbers(text.encode()).tolist() if np.isfinite(x)]
    return []


def _holds_normals(picture: Picture) -> bool:
    """`bump` means heights, which are grey. Blender and others give it normals, which are blue."""
    red, green, blue = picture.rgb[::8, ::8].mean(axis=(0, 1))
    return bool(blue > 1.25 * max(red, green))
