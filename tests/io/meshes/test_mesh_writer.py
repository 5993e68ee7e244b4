import json

import numpy as np
import pytest
import trimesh
from solids import ball, box
from textured import dice, poster

from foveate.core.errors import UsageError
from foveate.core.mesh import Mesh
from foveate.io.mesh import read_mesh
from foveate.io.mesh_writer import losses, write_mesh
from foveate.io.meshes.glb_writer import write_glb
from foveate.surface.render import render


def gltf_parts(path):
    """The tree, and the first primitive's attributes as arrays."""
    content = path.read_bytes()
    end = 20 + int.from_bytes(content[12:16], "little")
    tree, arrays = json.loads(content[20:end]), {}
    assert int.from_bytes(content[8:12], "little") == len(content) and end % 4 == 0
    for name, index in tree["meshes"][0]["primitives"][0]["attributes"].items():
        accessor = tree["accessors"][index]
        view = tree["bufferViews"][accessor["bufferView"]]
        values = np.frombuffer(
            content, "<f4", view["byteLength"] // 4, end + 8 + view["byteOffset"]
        )
        arrays[name] = values.reshape(accessor["count"], -1)
        assert arrays[name].min(axis=0).tolist() == accessor["min"]
    return tree, arrays


@pytest.mark.parametrize("suffix", ["glb", "obj", "PLY", "off", "stl"])
def test_shape_and_colours_come_back(tmp_path, suffix):
    shape, path = ball(subdivisions=2), tmp_path / f"ball.{suffix}"
    mesh = Mesh(shape.vertices, shape.faces, shape.vertices / 2 + 0.5)
    write_mesh(path, mesh)
    peer, back = trimesh.load_mesh(path, process=False), read_mesh(path)
    np.testing.assert_allclose(peer.triangles, mesh.vertices[mesh.faces], atol=1e-6)
    assert list(losses(path, mesh)) == (["colours"] if suffix == "stl" else [])
    assert suffix == "stl" or np.array_equal(back.colours, mesh.colours)


@pytest.mark.parametrize("suffix", ["glb", "gltf", "obj", "ply"])
def test_textures_and_materials_come_back(tmp_path, suffix):
    whole, path = dice(5), tmp_path / f"my #1 dé.{suffix}"
    chosen = np.where(np.arange(len(whole.faces)) % 5, whole.face_textures, -1)
    mesh = Mesh(whole.vertices, whole.faces, None, whole.uv, whole.textures, chosen)
    write_mesh(path, mesh)
    back = read_mesh(path)
    # Less the normals that glTF was given, which shade a little differently.
    back = Mesh(back.vertices, back.faces, None, back.uv, back.materials, back.face_textures)
    before, after = (render(m, None, "diffuse", coloured=True) for m in (mesh, back))
    assert np.abs(before.pixels.astype(int) - after.pixels).mean() < 0.05


@pytest.mark.parametrize("suffix", ["glb", "obj", "ply"])
def test_trimesh_finds_the_texture_the_right_way_up(tmp_path, suffix):
    write_mesh(tmp_path / f"a.{suffix}", poster(3))
    peer = trimesh.load(tmp_path / f"a.{suffix}")
    peer = next(iter(peer.geometry.values())) if suffix == "glb" else peer
    material = peer.visual.material
    picture = material.baseColorTexture if suffix == "glb" else material.image
    np.testing.assert_allclose(peer.visual.uv, peer.vertices[:, :2] / 2 + 0.5)
    np.testing.assert_array_equal(np.asarray(picture), poster().textures[0])


@pytest.mark.parametrize("suffix", ["glb", "obj", "ply", "off"])
def test_a_mesh_far_from_the_origin_keeps_its_detail(tmp_path, suffix):
    mesh = Mesh(ball().vertices + 5e6, ball().faces)
    write_mesh(tmp_path / f"a.{suffix}", mesh)
    np.testing.assert_allclose(read_mesh(tmp_path / f"a.{suffix}").vertices, mesh.vertices, 0, 1e-6)


def test_other_materials_and_textures_are_never_replaced(tmp_path):
    theirs = [tmp_path / "a.mtl", tmp_path / "a.texture0.png"]
    for path in theirs:
        path.write_text("theirs")
    for _ in range(2):
        write_mesh(tmp_path / "a.obj", poster())
    assert [path.read_text() for path in theirs] == ["theirs"] * 2
    assert len(list(tmp_path.iterdir())) == 5
    np.testing.assert_array_equal(read_mesh(tmp_path / "a.obj").textures[0], poster().textures[0])


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(UsageError, match=r"\.glb"):
        write_mesh(tmp_path / "a.fbx", box())


def test_a_glb_of_attention_is_y_up_with_linear_colours(tmp_path):
    mesh = Mesh(ball().vertices, ball().faces, up="z")
    x, y, z = mesh.vertices.T
    write_glb(tmp_path / "a.glb", mesh, np.full((len(z), 3), 188, np.uint8), z + 1)
    tree, arrays = gltf_parts(tmp_path / "a.glb")
    np.testing.assert_allclose(arrays["POSITION"], np.column_stack([x, z, -y]), atol=1e-6)
    np.testing.assert_allclose(arrays["NORMAL"], arrays["POSITION"], atol=0.01)
    np.testing.assert_allclose(arrays["COLOR_0"], 0.503, atol=1e-3)
    np.testing.assert_allclose(arrays["_ATTENTION"][:, 0], z + 1, atol=1e-6)
    assert tree["materials"][0]["pbrMetallicRoughness"]["metallicFactor"] == 0


def test_a_box_keeps_sharp_edges_in_a_glb(tmp_path):
    write_glb(tmp_path / "a.glb", box())
    _, arrays = gltf_parts(tmp_path / "a.glb")
    assert len(arrays["NORMAL"]) == 24
    np.testing.assert_allclose((arrays["NORMAL"] * arrays["POSITION"]).sum(axis=1), 0.5)
