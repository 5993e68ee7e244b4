"""Measures a simplified file against its original, beside gltfpack's result."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from distances import distances
from node_programs import gltfpack, validator_codes
from original import Original
from pictures import differences, on_background
from renderer import renderer

ERRORS = "p99", "mean", "largest", "subject_p99", "picture", "attended", "top_tenth", "animated"
ROUNDING = {"distance": 1e-4, "picture": 1e-3}
"""Errors below these, in % of the diagonal and in levels, are equal: both results are exact."""


class Result(NamedTuple):
    figures: dict
    pictures: np.ndarray


def measure(original: Original, path: Path, *, draw: bool = True, validate: bool = True) -> Result:
    viewer = renderer()
    viewer.load(path)
    triangles = viewer.triangles()
    apart = 100 * distances(original.points, triangles) / original.diagonal
    figures = {
        "triangles": len(triangles),
        "p99": float(np.quantile(apart, 0.99, method="higher")),
        "mean": float(apart.mean()),
        "largest": float(apart.max()),
    }
    # Points spread by area nearly all fall on a ground plane, where there is one.
    if len(original.subject_points):
        apart = 100 * distances(original.subject_points, triangles) / original.subject_diagonal
        figures["subject_p99"] = float(np.quantile(apart, 0.99, method="higher"))
    pictures = original.pictures[:0]
    if draw:
        pictures = on_background(viewer.pictures(original.shots))
        still, moving = np.split(
            differences(original.pictures, pictures), [len(original.attention)]
        )
        figures["picture"] = float(still.mean())
        figures["attended"] = float(np.average(still, weights=original.attention))
        figures["top_tenth"] = float(still[original.top_tenth].mean())
        if len(moving):
            figures["animated"] = float(moving.mean())
    if validate:
        figures["new_codes"] = " ".join(sorted(validator_codes(path).keys() - original.codes))
    return Result(figures, pictures)


def peer(original: Original, percent: float, flags: Sequence[str] = ()) -> Result:
    """gltfpack's result, made and measured once."""
    stem = f"gltfpack{''.join(flags)}-{percent:g}"
    glb, figures, pictures = (original.cache / f"{stem}.{end}" for end in ("glb", "json", "npy"))
    if not figures.exists():
        seconds = gltfpack(original.path, glb, percent, flags)
        result = measure(original, glb)
        np.save(pictures, result.pictures)
        figures.write_text(json.dumps(result.figures | {"seconds": seconds}))
    return Result(json.loads(figures.read_text()), np.load(pictures, mmap_mode="r"))


def side_by_side(ours: dict, theirs: dict) -> dict:
    row = {f"foveate_{name}": value for name, value in ours.items()}
    row |= {f"gltfpack_{name}": value for name, value in theirs.items()}
    for name in ERRORS:
        if name in ours and name in theirs:
            floor = ROUNDING["distance" if name in ERRORS[:4] else "picture"]
            row[f"ratio_{name}"] = max(ours[name], floor) / max(theirs[name], floor)
    return row


def compare(
    folder: str | Path,
    glb: str | Path,
    percent: float,
    *,
    flags: Sequence[str] = (),
    draw: bool = True,
    validate: bool = True,
) -> dict:
    """A row like those of results.csv for any GLB. `folder` is the asset's, from an earlier run."""
    original = Original(Path(folder).resolve())
    ours = measure(original, Path(glb), draw=draw, validate=validate)
    return side_by_side(ours.figures, peer(original, percent, flags).figures)
