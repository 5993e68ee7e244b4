"""What is known of an asset before it is simplified, kept in a folder of its own."""

import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
from assets import Asset, as_gltf
from cameras import diagonal, moving_shots, still_shots, subject
from distances import sample_surface
from node_programs import validator_codes
from pictures import on_background, predicted_attention, recorded_attention
from renderer import renderer

VERSION = 1
"""Raise it when a change to the drawing or the measures makes caches stale."""


class Original:
    """Reads what `prepare` saved."""

    def __init__(self, folder: Path):
        self.folder = folder
        self.cache = folder / "cache"
        facts = json.loads((self.cache / "original.json").read_text())
        # A converted scan is named from the cache, so that the output folder may be moved.
        self.path = self.cache / facts["path"]
        self.gaze = facts["gaze"] and Path(facts["gaze"])
        self.triangles, self.diagonal = facts["triangles"], facts["diagonal"]
        self.subject_diagonal = facts["subject_diagonal"]
        self.shots, self.clips, self.codes = facts["shots"], facts["clips"], facts["codes"]
        with np.load(self.cache / "original.npz") as arrays:
            self.points, self.subject_points = arrays["points"], arrays["subject_points"]
            self.pictures = arrays["pictures"]
            self.attention, self.top_tenth = arrays["attention"], arrays["top_tenth"]


def prepare(asset: Asset, out: Path) -> Original:
    cache = out.resolve() / asset.name / "cache"
    facts = cache / "original.json"
    versions = json.loads(Path(__file__).with_name("package.json").read_text())["dependencies"]
    digest = hashlib.sha256(asset.source.read_bytes()).hexdigest()
    key = [VERSION, versions, str(asset.source), digest]
    if facts.exists() and json.loads(facts.read_text())["key"] != key:
        shutil.rmtree(cache)
    if not facts.exists():
        cache.mkdir(parents=True, exist_ok=True)
        facts.write_text(json.dumps({"key": key, **_examine(asset, cache)}))
    return Original(cache.parent)


def _examine(asset: Asset, cache: Path) -> dict:
    path, viewer = as_gltf(asset, cache), renderer()
    clips = viewer.load(path)
    triangles = viewer.triangles()
    framed = subject(triangles)
    still = still_shots(triangles)
    shots = still + moving_shots(clips, viewer.triangles)
    pictures = viewer.pictures(shots)
    if asset.gaze:
        gaze = viewer.vertex_values(still, _gaze_density(asset))
        attention, top_tenth = recorded_attention(gaze, pictures[: len(still)])
    else:
        attention, top_tenth = predicted_attention(pictures[: len(still)])
    np.savez(
        cache / "original.npz",
        points=sample_surface(triangles),
        subject_points=sample_surface(framed) if len(framed) < len(triangles) else np.empty((0, 3)),
        pictures=on_background(pictures),
        attention=attention,
        top_tenth=top_tenth,
    )
    return {
        "path": path.name if path.parent == cache else str(path),
        "gaze": asset.gaze and str(asset.gaze),
        "triangles": len(triangles),
        "diagonal": diagonal(triangles),
        "subject_diagonal": diagonal(framed),
        "shots": shots,
        "clips": clips,
        "codes": validator_codes(path),
    }


def _gaze_density(asset: Asset):
    import foveate as fv
    from foveate.io.vertex_gaze import read_vertex_gaze

    return np.nan_to_num(read_vertex_gaze(asset.gaze, fv.read(asset.source)))
