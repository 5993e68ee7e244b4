"""Views of made-up shapes, so that a view of a mesh is not taken for an advert's pack shot."""

from pathlib import Path

import numpy as np
import trimesh
from deep_views import FRAMINGS, encoded
from scipy.spatial.transform import Rotation

import foveate as fv
from foveate.core.view_sets import STANDARD_PX
from foveate.image.patches import network_pixels, patch_grid
from foveate.samples import SAMPLES
from foveate.surface.render import Renderer

COUNT = 200


def made_up_renders(folder: Path) -> np.ndarray:
    """Their stored tokens."""
    statue = fv.read(SAMPLES / "statue.ply")

    def pixels(n: int) -> np.ndarray:
        rng = np.random.default_rng(n)
        mesh = statue if n % 5 == 0 else _heap(rng)
        angles = rng.uniform(0, 360), rng.uniform(-20, 40)
        camera = fv.Camera.framing(mesh, *angles, width=STANDARD_PX, height=STANDARD_PX, fill=0.9)
        view = Renderer.shared(mesh).render(camera, background=30 * (n % 4 > 0), coloured=True)
        return network_pixels(view.pixels, patch_grid(1, FRAMINGS[0].patches))

    return encoded(pixels, COUNT, 1, folder / "made-up-renders.npy")


def _heap(rng: np.random.Generator) -> fv.Mesh:
    """A few lumps, rods, boxes and rings, stuck together."""
    parts = []
    for n in range(rng.integers(1, 10)):
        part = rng.choice(
            [
                trimesh.creation.box(),
                trimesh.creation.cylinder(0.5, 2),
                trimesh.creation.torus(1, 0.2),
            ]
        )
        if rng.random() < 0.65:
            part = trimesh.creation.icosphere(4)
            waves = rng.normal(size=(3, 12)) * np.geomspace(1, 14, 12)
            heights = rng.uniform(0, 0.2) / np.geomspace(1, 14, 12)
            part.vertices *= (
                1 + np.sin(part.vertices @ waves + rng.random(12) * 7) @ heights[:, None]
            )
        stretched = part.vertices * rng.uniform(0.15, 1, 3)
        part.vertices = Rotation.random(rng=rng).apply(stretched) + rng.normal(0, 0.4 * (n > 0), 3)
        parts.append(part)
    whole = trimesh.util.concatenate(parts)
    return fv.Mesh(np.array(whole.vertices), np.array(whole.faces))
