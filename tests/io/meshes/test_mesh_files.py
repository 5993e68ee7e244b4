import base64
import csv
import json
import struct
from contextlib import suppress

import numpy as np
import PIL.Image
import pytest
import trimesh
from solids import ball, box

import foveate as fv
from foveate.core.errors import InputError
from foveate.core.mesh import Mesh
from foveate.core.view import Camera
from foveate.io.mesh import read_mesh
from foveate.io.meshes.ply_writer import write_ply
from foveate.models.lee import Lee
from foveate.surface.render import render

FORMS = ["a.ply", "ascii.ply", "a.obj", "a.stl", "ascii.stl", "a.off", "a.glb"]
TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
TEXTURED = TRIANGLE + "vt 0 0\nvt 1 0\nvt 0 1\nmtllib my paint.mtl\nusemtl a\nf 1/1 2/2 3/3\n"


def exported(folder, name, mesh):
    options = {"ascii.ply": {"encoding": "ascii"}, "ascii.stl": {"file_type": "stl_ascii"}}
    peer = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
    peer.export(folder / name, **options.get(name, {}))
    return folder / name


def saved(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def ply(form, vertices, element, body):
    header = f"ply\nformat {form} 1.0\nelement vertex {vertices}\n"
    header += "".join(f"property float {axis}\n" for axis in "xyz")
    return (
        f"{header}element {element}\nproperty list int int vertex_indices\nend_header\n".encode()
        + body
    )


def gltf(primitive=(), **changes):
    content = np.float32([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]]).tobytes()
    tree = {
        "buffers": [{"uri": "data:;base64," + base64.b64encode(content).decode()}],
        "bufferViews": [{"buffer": 0, "byteLength": 48}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": 6, **dict(primitive)}]}],
        "nodes": [{"mesh": 0}],
    }
    return json.dumps(tree | changes)


def test_every_awkward_file_gives_a_result_or_names_a_point_cloud(data):
    with (data / "mesh-files/manifest.csv").open() as manifest:
        rows = list(csv.DictReader(manifest))
    assert rows
    for row in rows:
        path = data / "mesh-files" / row["file"]
        if row["triangles"] == "0":
            with pytest.raises(InputError, match="point cloud"):
                read_mesh(path)
            continue
        mesh = read_mesh(path)
        assert len(mesh.faces) == int(row["triangles"]), path
        assert Lee().predict(mesh).map.shape == (int(row["stored_vertices"]),), path
        camera = Camera.framing(mesh, 50, 25, width=64, height=64)
        assert render(mesh, camera, "diffuse", coloured=True).foreground.any(), path
        if path.suffix == ".glb":
            peer = trimesh.load_mesh(path, process=False)
            np.testing.assert_allclose(
                np.sort(mesh.vertices.T), np.sort(peer.vertices.T), atol=1e-5
            )


@pytest.mark.parametrize("name", FORMS)
def test_reads_what_another_library_writes(tmp_path, name):
    mesh = ball(1, 1)
    found = read_mesh(exported(tmp_path, name, mesh), up="+Z")
    np.testing.assert_allclose(found.vertices[found.faces], mesh.vertices[mesh.faces], atol=1e-6)
    assert found.up == "z"
    assert name.endswith("stl") or np.array_equal(found.faces, mesh.faces)


@pytest.mark.parametrize("name", ["ascii.ply", "a.obj", "ascii.stl", "a.off"])
def test_text_as_windows_and_other_locales_save_it(tmp_path, name):
    path = exported(tmp_path, name, box())
    expected, text = read_mesh(path).digest, path.read_bytes()
    for variant in (
        b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"),
        text.replace(b"\n", b" \n\n  "),
        text.replace(b" ", b"\t").rstrip(),
        text.replace(b"0.5", b"0,5"),
    ):
        assert read_mesh(saved(tmp_path, name.upper(), variant)).digest == expected


@pytest.mark.parametrize("name", FORMS)
def test_damage_gives_a_mesh_or_one_input_error(tmp_path, name):
    path = exported(tmp_path, name, box())
    whole, rng = path.read_bytes(), np.random.default_rng(0)
    for length in 0, 3, len(whole) // 2, *([] if name == "a.obj" else [len(whole) - 30]):
        with pytest.raises(InputError):
            read_mesh(saved(tmp_path, name, whole[:length]))
    for _ in range(150):
        damaged = np.frombuffer(whole, np.uint8).copy()
        damaged[rng.integers(len(whole), size=2)] = rng.choice(list(b"\0\xff\x7f 9-\ne/"), 2)
        with suppress(InputError):
            assert read_mesh(saved(tmp_path, name, damaged.tobytes())).face_areas.sum() > 0


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.obj", TRIANGLE, "point cloud"),
        ("a.obj", "<html>Not found</html>", "no vertices"),
        ("a.obj", TRIANGLE + "f 1 2 4", "vertex 3"),
        ("a.obj", TRIANGLE + "f 0 1 2", "counts from 1"),
        ("a.obj", TRIANGLE + "v nan 0 0\nf 1 2 4", "NaN"),
        ("a.obj", TRIANGLE + "v 1 two 3\nf 1 2 4", "'two'"),
        ("a.obj", TRIANGLE.encode("utf-16"), "UTF-16"),
        ("a.off", "OFF\n3 99999999999 0\n", "limit"),
        ("a.ply", ply("ascii", 10**12, "face 1", b""), "limit"),
        ("a.gltf", gltf({"mode": 0}), "point cloud"),
        ("a.gltf", gltf(buffers=[{"uri": "lost.bin"}]), "lost.bin"),
        ("a.gltf", gltf(nodes=[{"children": [0]}], scenes=[{"nodes": [0]}]), "two parents"),
        ("a.gltf", "[1]", "valid GLTF"),
        ("a.fbx", "x", "ends in"),
    ],
)
def test_the_cause_is_named(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=cause) as caught:
        read_mesh(saved(tmp_path, name, content))
    assert name in str(caught.value)


def test_binary_ply_with_mixed_polygons_or_strips(tmp_path):
    points = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0], [0, 2, 0]], ">f4").tobytes()
    for element, lists, faces in (
        ("face 2", [3, 2, 3, 4, 4, 0, 1, 3, 2], [[2, 3, 4], [0, 1, 3], [0, 3, 2]]),
        ("tristrips 1", [8, 0, 1, 2, 3, -1, 2, 3, 4], [[0, 1, 2], [2, 1, 3], [2, 3, 4]]),
    ):
        content = ply("binary_big_endian", 5, element, points + struct.pack(">9i", *lists))
        assert read_mesh(saved(tmp_path, "a.ply", content)).faces.tolist() == faces


@pytest.mark.parametrize("start", range(6))
def test_a_concave_polygon_keeps_its_area(tmp_path, start):
    ring = np.roll([[0, 0], [3, 0], [3, 1], [1, 1], [1, 3], [0, 3]], start, axis=0)
    text = "".join(f"v {x} 7 {z}\n" for x, z in ring) + "f 1 2 3 \\\n4 5 6"
    assert read_mesh(saved(tmp_path, "a.obj", text)).face_areas.sum() == pytest.approx(5)


def test_negative_obj_indices_count_from_their_own_line(tmp_path):
    mesh = read_mesh(saved(tmp_path, "a.obj", 2 * (TRIANGLE + "f -3//1 -2//1 -1//1 # end\n")))
    assert mesh.faces.tolist() == [[0, 1, 2], [3, 4, 5]]


def test_obj_textures_come_only_from_near_the_mesh(tmp_path):
    folder = tmp_path / "asset/model"
    folder.mkdir(parents=True)
    path = saved(folder, "a.obj", TEXTURED)
    assert read_mesh(path).uv.tolist() == [[[0, 0], [1, 0], [0, 1]]]
    PIL.Image.new("RGB", (2, 2), "red").save(tmp_path / "outside.png")
    (folder / "link.png").symlink_to(tmp_path / "outside.png")
    for name in "../../outside.png", tmp_path / "outside.png", "link.png":
        saved(folder, "my paint.mtl", f"newmtl a\nKd 0 0 1\nmap_Kd {name}\n")
        assert read_mesh(path).textures[0].tolist() == [[[0, 0, 255]]]
    PIL.Image.new("RGB", (2, 2), "lime").save(folder / "my skin.png")
    saved(folder, "my paint.mtl", "newmtl a\nmap_Kd -s 1 1 1 C:\\Art\\My Skin.PNG\nKd 0 0 1\n")
    assert (read_mesh(path).textures[0] == (0, 255, 0)).all()


def test_gltf_keeps_its_texture_and_coordinates(tmp_path):
    cube, rng = box(), np.random.default_rng(0)
    uv, picture = rng.random((8, 2)), rng.integers(256, size=(4, 6, 3), dtype=np.uint8)
    material = trimesh.visual.material.PBRMaterial(baseColorTexture=PIL.Image.fromarray(picture))
    visual = trimesh.visual.TextureVisuals(uv, material)
    scene = trimesh.Trimesh(cube.vertices, cube.faces, visual=visual).scene()
    for name, content in trimesh.exchange.gltf.export_gltf(scene).items():
        saved(tmp_path, name, content)
    mesh = read_mesh(tmp_path / "model.gltf")
    assert np.array_equal(mesh.textures[0], picture)
    np.testing.assert_allclose(mesh.uv, uv[cube.faces], atol=1e-6)


def test_gltf_instances_are_scaled_then_turned_then_moved(tmp_path):
    child = {"mesh": 0, "scale": [2, 1, 1], "rotation": [0, 0, 0.5**0.5, 0.5**0.5]}
    nodes = [{"mesh": 0, "translation": [0, 0, 5], "children": [1]}, child]
    mesh = read_mesh(saved(tmp_path, "a.gltf", gltf(nodes=nodes)))
    np.testing.assert_allclose(mesh.vertices[[1, 5]], [[1, 0, 5], [0, 2, 5]], atol=1e-9)
    assert mesh.faces.tolist() == [[0, 1, 2], [0, 2, 3], [4, 5, 6], [4, 6, 7]]


@pytest.mark.parametrize("offset", [0, 5e6 + 0.123])
def test_a_written_ply_is_exact_and_opens_elsewhere(tmp_path, offset):
    mesh = Mesh(box().vertices + offset, box().faces)
    colours, attention = np.arange(24, dtype=np.uint8).reshape(8, 3), np.arange(8) / 4
    write_ply(tmp_path / "a.ply", mesh, colours=colours, attention=attention)
    peer = trimesh.load_mesh(tmp_path / "a.ply", process=False)
    assert np.array_equal(peer.vertices, mesh.vertices)
    assert np.array_equal(peer.faces, mesh.faces)
    assert np.array_equal(peer.metadata["_ply_raw"]["vertex"]["data"]["attention"], attention)
    assert np.array_equal(read_mesh(tmp_path / "a.ply").colours, colours)


@pytest.mark.parametrize(
    ("suffix", "lost"), [(".obj", "*.mtl"), (".obj", "*.png"), (".ply", "*.png")]
)
def test_a_lost_material_or_texture_is_named(tmp_path, caplog, suffix, lost):
    corners = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
    mesh = fv.Mesh(corners, [(0, 1, 2)], uv=np.eye(3, 2), textures=[np.zeros((2, 2, 3), "u1")])
    fv.write_mesh(path := tmp_path / f"a{suffix}", mesh)
    assert fv.read(path).textures and not caplog.text
    (file,) = tmp_path.glob(lost)
    file.unlink()
    fv.read(path)
    assert file.name in caplog.text
