"""Whether a file that kept all its triangles renders and animates as the original does."""

from pathlib import Path

import numpy as np
from measure import measure
from original import Original
from renderer import renderer


def faults_of_whole(original: Original, path: Path) -> list[str]:
    figures, pictures = measure(original, path)
    clips = renderer().load(path)
    faults = []
    if figures["triangles"] != original.triangles:
        faults.append(f"{figures['triangles']} triangles of {original.triangles}")
    if changed := int((pictures != original.pictures).any(axis=-1).sum()):
        faults.append(f"{changed} pixels differ (mean {figures['picture']:.2g} levels)")
    if figures["new_codes"]:
        faults.append(figures["new_codes"])
    if clips != original.clips:
        faults.append("the animations' names or durations differ")
    elif clips:
        # Only a few animations are drawn, so every one is checked by its posed corners.
        ours = _poses(clips)
        renderer().load(original.path)
        if moved := (np.abs(ours - _poses(clips)).max(axis=1) > 1e-6 * original.diagonal).sum():
            faults.append(f"{moved} animations pose differently")
    return faults


def _poses(clips):
    """The corners' mean and spread at the middle of each clip, which their order cannot change."""
    moments = ({"clip": clip["name"], "seconds": clip["duration"] / 2} for clip in clips)
    corners = (renderer().triangles(moment).reshape(-1, 3) for moment in moments)
    return np.array([[*posed.mean(axis=0), *posed.std(axis=0)] for posed in corners])
