"""A mesh as a graphics card takes it: everything is per point, and there are few enough faces."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from foveate.core.arrays import Floats, Ints, unit
from foveate.core.material import Material
from foveate.core.mesh import UP_AXES, Mesh
from foveate.plot.colours import ColourScale

# Merged points share texture coordinates only within one cell of a grid this fine.
_UV_CELLS = 32


@dataclass(frozen=True, eq=False)
class ViewerMesh:
    """A surface with Y up, and its subject in a box of diagonal 1 about the origin."""

    points: Floats
    faces: Ints
    values: Floats
    looks: dict[str, Floats] = field(default_factory=dict)
    """For each point, any of "tints", "uv", "normals" and "material", which counts from 1."""
    materials: tuple[Material, ...] = ()

    @classmethod
    def of(cls, mesh: Mesh, values: Floats, frame: Mesh | None = None) -> "ViewerMesh":
        """`frame` is the mesh whose subject fills the box, if that is another."""
        at_corners = {}
        if mesh.face_textures is not None:
            at_corners["material"] = np.repeat(mesh.face_textures + np.float32(1), 3)[:, None]
            if mesh.uv is not None:
                at_corners["uv"] = mesh.uv.reshape(-1, 2)
        if mesh.normals is not None:
            at_corners["normals"] = mesh.normals.reshape(-1, 3) @ _turn(mesh)
        vertices: Ints = np.arange(len(mesh.vertices))
        faces, looks = mesh.faces, {}
        if at_corners:
            first, copies = _distinct(faces.ravel(), 4096 * np.hstack(list(at_corners.values())))
            vertices, faces = faces.take(first), copies.reshape(-1, 3)
            looks = {name: rows[first] for name, rows in at_corners.items()}
        if mesh.colours is not None:
            looks["tints"] = mesh.colours[vertices].astype(np.float32)
        # Unused vertices may lie anywhere.
        points = in_viewer(frame or mesh, mesh.vertices[vertices].clip(*mesh.bounds))
        return cls(points, faces, values[vertices], looks, mesh.materials)

    def within(self, most_faces: int) -> "ViewerMesh":
        """With neighbouring points merged, until few enough faces are left."""
        drawn, side = self, 1.5 / math.sqrt(most_faces)
        while len(drawn.faces) > most_faces:
            drawn = self._merged(side)
            side *= 1.05 * math.sqrt(len(drawn.faces) / most_faces)
        return drawn

    def arrays(self, scale: ColourScale, prefix: str = "") -> dict[str, np.ndarray]:
        """Faces are in order of material, and "counts" has the number of each, from plain ones."""
        points, faces, looks = self.points, self.faces, self.looks
        is_small = np.abs(points).max() <= 1
        arrays = {
            "points": np.rint(points * 32767).astype("i2") if is_small else points.astype("f4"),
            "levels": scale.levels(self.values),
        }
        chosen = np.zeros(len(faces), int)
        if "material" in looks:
            chosen = np.rint(looks["material"][faces[:, 0], 0]).astype(int)
            faces = faces[np.argsort(chosen, kind="stable")]
        arrays["faces"] = faces.astype("u2" if len(points) < 65535 else "u4")
        arrays["counts"] = np.bincount(chosen).astype("u4")
        if "uv" in looks:
            arrays["uv"] = looks["uv"].astype("f4")
        if "normals" in looks:
            arrays["normals"] = np.rint(127 * unit(looks["normals"])).astype("i1")
        if "tints" in looks:
            arrays["tints"] = np.rint(looks["tints"]).astype("u1")
        return {prefix + name: array for name, array in arrays.items()}

    def _merged(self, side: float) -> "ViewerMesh":
        """Points in one cell move together, but stay apart where their textures do."""
        from foveate.surface.topology import group_by_cell

        cells = groups = group_by_cell(self.points, side)[0]
        a, b, c = cells.take(self.faces.T)
        points = _means(cells, self.points)
        if "material" in self.looks:
            uv = self.looks.get("uv", self.points[:, :0])
            first, groups = _distinct(cells, np.hstack([self.looks["material"], _UV_CELLS * uv]))
            points = points[cells[first]]
        faces = groups.take(self.faces[(a != b) & (b != c) & (c != a)])
        used = np.bincount(faces.ravel(), minlength=len(points)) > 0
        return replace(
            self,
            points=points[used],
            faces=(np.cumsum(used) - 1).take(faces),
            values=_means(groups, self.values[:, None])[used, 0],
            looks={name: _means(groups, rows)[used] for name, rows in self.looks.items()},
        )


def in_viewer(mesh: Mesh, points: Floats) -> Floats:
    """Points of the mesh in the viewer's coordinates."""
    return np.asarray((points - mesh.subject.mean(axis=0)) @ _turn(mesh) / math.dist(*mesh.subject))


def _turn(mesh: Mesh) -> Floats:
    return np.array(UP_AXES[mesh.up], np.float32).T


def _distinct(owners: Ints, labels: Floats) -> tuple[Ints, Ints]:
    """Group rows by owner and rounded labels: each group's first row, and each row's group."""
    hashes = np.zeros(len(owners), np.int64)
    for column in labels.T:
        hashes = (hashes + np.rint(column.clip(-1e18, 1e18)).astype(np.int64)) * 0x2545F4914F6CDD1D
    keys = owners.astype(np.int64) << 32 | hashes >> 32 & 0xFFFFFFFF
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


def _means(groups: Ints, rows: Floats) -> Floats:
    sums = np.column_stack([np.bincount(groups, column) for column in rows.T])
    return np.asarray(sums / np.bincount(groups)[:, None])
