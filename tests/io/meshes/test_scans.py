import numpy as np
import pytest
import trimesh
from solids import ball, box

from foveate.core import mesh as core
from foveate.core.errors import FoveateError
from foveate.core.mesh import Mesh, require_size
from foveate.io.mesh import read_mesh
from foveate.io.mesh_writer import losses, write_mesh


def scan(folder, **options):
    shape = ball(subdivisions=2)
    peer = trimesh.Trimesh(shape.vertices, shape.faces, process=False, **options)
    peer.export(folder / "in.ply", vertex_normal=True)
    return read_mesh(folder / "in.ply")


def test_a_plain_scan_loses_nothing(tmp_path):
    mesh = scan(tmp_path)
    np.testing.assert_allclose(mesh.normals, mesh.vertices[mesh.faces], atol=0.03)
    assert not any(losses(tmp_path / f"a.{kind}", mesh) for kind in ("glb", "obj", "stl", "off"))


@pytest.mark.parametrize(
    ("options", "lost"),
    [
        ({"vertex_colors": (9, 9, 9, 255)}, {}),
        ({"vertex_attributes": {"quality": np.arange(162.0)}}, {"attributes": "quality"}),
        ({"face_colors": (200, 0, 0, 255)}, {"colours": "the faces' colours"}),
    ],
)
def test_further_properties_are_named(tmp_path, options, lost):
    assert losses(tmp_path / "a.glb", scan(tmp_path, **options)) == lost


@pytest.mark.parametrize("kind", ["ply", "obj", "glb"])
def test_authored_normals_come_back(tmp_path, kind):
    mesh = Mesh(box().vertices, box().faces, normals=np.tile((0, 0.6, 0.8), (8, 1)))
    write_mesh(path := tmp_path / f"a.{kind}", mesh)
    np.testing.assert_allclose(read_mesh(path).normals, mesh.normals, atol=1e-6)
    assert not losses(path, mesh) and list(losses(tmp_path / "a.stl", mesh)) == ["normals"]


def test_an_stl_is_limited_by_its_faces(tmp_path, monkeypatch):
    require_size(120_000_000, 40_000_000)
    with pytest.raises(FoveateError, match="40,000,001 faces"):
        require_size(120_000_003, 40_000_001)
    with pytest.raises(FoveateError, match="21,000,000 vertices"):
        require_size(21_000_000, 1000)
    write_mesh(tmp_path / "a.stl", box())
    monkeypatch.setattr(core, "MAX_VERTICES", 20)
    assert len(read_mesh(tmp_path / "a.stl").vertices) == 36


def test_what_stl_and_off_have_besides_is_named(tmp_path):
    solid = "solid\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendsolid\n"
    (tmp_path / "a.stl").write_text(2 * solid)
    (tmp_path / "a.off").write_text("OFF\n3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2 255 0 0\n")
    write_mesh(painted := tmp_path / "b.stl", box())
    painted.write_bytes(painted.read_bytes()[:-2] + b"\x1f\x80")
    found = [read_mesh(tmp_path / name).unread for name in ("a.stl", "a.off", "b.stl")]
    assert found == [("groups",), ("colours",), ("colours",)]
