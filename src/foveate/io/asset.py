"""A mesh with all else that its file holds, so that it can be simplified and saved whole."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from foveate.core.arrays import Floats
from foveate.core.mesh import Mesh, up_axis
from foveate.io.mesh import GLTF, read_mesh, reading
from foveate.io.mesh_writer import losses, write_mesh
from foveate.io.meshes import gltf
from foveate.io.meshes.gltf.editing import write_document
from foveate.io.meshes.gltf.simplifying import SceneSimplifier
from foveate.surface.layout import Layout
from foveate.surface.reduction import reduce


@dataclass(frozen=True, eq=False)
class Asset:
    mesh: Mesh

    def simplified(self, faces: int, weights: Floats, max_error: float) -> tuple["Asset", bool]:
        """With 0 `faces`, `max_error` alone decides. Also says whether it ended the work."""
        reduction = reduce(self.mesh, self._layout, faces, weights, max_error)
        return Asset(reduction.mesh), reduction.is_limited

    def losses(self, path: Path) -> dict[str, str]:
        return losses(path, self.mesh)

    def write(self, path: Path) -> None:
        write_mesh(path, self.mesh)

    @property
    def notices(self) -> list[str]:
        """About faces that simplifying leaves alone."""
        return []

    @cached_property
    def _layout(self) -> Layout:
        return Layout.of(self.mesh)


@dataclass(frozen=True, eq=False)
class GltfAsset(Asset):
    """Saved as glTF, it is its own document again."""

    source: gltf.Source

    def simplified(self, faces: int, weights: Floats, max_error: float) -> tuple["Asset", bool]:
        changed, is_limited = self._simplifier.simplified(faces, weights, max_error)
        source = self.source.with_geometries(changed)
        return GltfAsset(gltf.mesh_of(source, self.mesh.up), source), is_limited

    def losses(self, path: Path) -> dict[str, str]:
        return {} if path.suffix.lower() in GLTF else super().losses(path)

    def write(self, path: Path) -> None:
        if path.suffix.lower() in GLTF:
            write_document(path, self.source.scene.document)
        else:
            super().write(path)

    @property
    def notices(self) -> list[str]:
        return self._simplifier.notices

    @cached_property
    def _simplifier(self) -> SceneSimplifier:
        return SceneSimplifier(self.source.scene, self.mesh)


def read_asset(path: Path, up: str) -> Asset:
    if path.suffix.lower() not in GLTF:
        return Asset(read_mesh(path, up=up))
    up = up_axis(up)
    with reading(path):
        source = gltf.Source.open(path)
        source.scene.document.require_buffers()
        return GltfAsset(gltf.mesh_of(source, up), source)
