"""glTF in, the same glTF out. Results are read with trimesh, or by the few lines here."""

import json
import struct
from pathlib import Path

import DracoPy
import numpy as np
import pytest
import trimesh
from assets import RED, Gltf, based, picture
from solids import ball, sheet

import foveate as fv
from foveate.core.errors import InputError, UsageError
from foveate.surface.distance import distances_to

REWRITTEN = {"accessors", "bufferViews", "buffers"}


def simplified(path, faces, name="low.glb", **more):
    out = Path(more.pop("folder", path.parent), "out", name)
    fv.simplify_file(path, faces, out=out, **{"model": "uniform", "max_error": "100%"} | more)
    return out


def opened(path):
    content = path.read_bytes()
    size = struct.unpack_from("<I", content, 12)[0]
    return json.loads(content[20 : 20 + size]), content[28 + size :]


def view_of(tree, binary, number):
    view = tree["bufferViews"][number]
    return binary[view.get("byteOffset", 0) :][: view["byteLength"]]


def rows_of(tree, binary, number):
    accessor = tree["accessors"][number]
    kind = np.dtype({5121: "u1", 5123: "u2", 5125: "u4", 5126: "f4"}[accessor["componentType"]])
    width = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}[accessor["type"]]
    stride = tree["bufferViews"][accessor["bufferView"]].get("byteStride", width * kind.itemsize)
    content, offset = view_of(tree, binary, accessor["bufferView"]), accessor.get("byteOffset", 0)
    return np.ndarray((accessor["count"], width), kind, content, offset, (stride, kind.itemsize))


def first_primitive(path):
    tree, binary = opened(path)
    primitive = tree["meshes"][0]["primitives"][0]
    found = {name: rows_of(tree, binary, n) for name, n in primitive["attributes"].items()}
    for n, target in enumerate(primitive.get("targets", [])):
        found[n] = rows_of(tree, binary, target["POSITION"])
    return found, rows_of(tree, binary, primitive["indices"]).reshape(-1, 3)


def unnumbered(entry):
    """Primitives that shared an accessor need their own now, and Draco numbers its attributes."""
    if isinstance(entry, list):
        return list(map(unnumbered, entry))
    if not isinstance(entry, dict):
        return entry
    kept = (key for key in entry if key != "indices")
    return {key: (sorted if key == "attributes" else unnumbered)(entry[key]) for key in kept}


def gltf_of(mesh, *args, **tree):
    return Gltf(*args, points=np.float32(mesh.vertices), faces=mesh.faces, **tree)


def waves(n=30):
    y, x = np.mgrid[:n, :n] / (n - 1) * 2 * np.pi
    return sheet(0.1 * np.cos(x) * np.sin(2 * y))


def tube(rings=61, sides=24):
    """From y = -3 to 3, with a seam down one side."""
    y, turn = np.meshgrid(np.linspace(-3, 3, rings), np.arange(sides + 1) % sides, indexing="ij")
    turn = turn * 2 * np.pi / sides
    points = np.dstack([0.3 * np.cos(turn), y, 0.3 * np.sin(turn)]).reshape(-1, 3)
    a = np.arange(len(points)).reshape(rings, -1)[:-1, :-1].reshape(-1, 1)
    faces = np.vstack([a + np.array([0, sides + 1, 1]), a + np.array([1, sides + 1, sides + 2])])
    u = np.tile(np.arange(sides + 1) / sides, rings)
    return fv.Mesh(points, faces), np.column_stack([u, y.ravel() / 6 + 0.5])


def open_edges(vertices, faces):
    solid = trimesh.Trimesh(vertices, faces)
    edges, uses = np.unique(solid.edges_sorted, axis=0, return_counts=True)
    return solid.vertices[edges[uses == 1]]


def test_all_that_is_not_geometry_passes_through(tmp_path):
    made = gltf_of(waves(), [based() | {"name": "=paint", "extras": {"a": 1}}], [picture(RED)])
    secret, table = made.view(b"unknown bytes!!!"), made.array(np.float32([3, 1, 4]))
    made.primitives[0]["extensions"] = {"ACME_notes": {"blob": secret, "table": table}}
    made.tree |= {
        "extensionsUsed": ["ACME_notes"],
        "cameras": [{"type": "perspective", "perspective": {"yfov": 1, "znear": 0.1}}],
        "nodes": [{"name": "Ωmega", "children": [1], "camera": 0}, {"mesh": 0, "extras": [1]}],
    }
    tree, binary = opened(simplified(made.save(tmp_path), 0.25))
    for key in made.tree.keys() - REWRITTEN - {"images"}:
        assert tree[key] == made.tree[key], key
    assert view_of(tree, binary, secret) == b"unknown bytes!!!"
    assert rows_of(tree, binary, table).ravel().tolist() == [3, 1, 4]
    assert view_of(tree, binary, tree["images"][0]["bufferView"]) == picture(RED)
    assert tree["accessors"][made.primitives[0]["indices"]]["count"] == 3 * round(1682 / 4)


@pytest.mark.parametrize("name", ["low.glb", "low.gltf"])
def test_a_result_in_another_folder_has_its_pictures(tmp_path, name):
    (tmp_path / "my paint.png").write_bytes(picture(RED))
    path = gltf_of(waves(), [based()], ["my%20paint.png"]).save(tmp_path)
    out = simplified(path, 200, name)
    (tmp_path / "my paint.png").unlink()
    assert fv.read(out).textures[0][0, 0].tolist() == list(RED)


def test_every_attribute_follows(tmp_path):
    mesh = waves()
    made, (x, y, _) = gltf_of(mesh), np.float32(mesh.vertices).T
    made.attributes |= {
        "TEXCOORD_1": made.array(np.column_stack([y, 2 * x])),
        "COLOR_0": made.array(np.column_stack([x, y, x, y]) / 2 + 0.5),
        "_HEAT": made.array(3 * x - y),
        "_SIDE": made.array(np.repeat(np.uint8(7 + 4 * (x > 0))[:, None], 4, axis=1)),
    }
    found, _ = first_primitive(simplified(made.save(tmp_path), 300))
    x, y, _ = found["POSITION"].T
    np.testing.assert_allclose(found["TEXCOORD_1"], np.column_stack([y, 2 * x]), atol=0.01)
    np.testing.assert_allclose(found["COLOR_0"][:, 3], y / 2 + 0.5, atol=0.01)
    np.testing.assert_allclose(found["_HEAT"][:, 0], 3 * x - y, atol=0.02)
    assert (found["_SIDE"][np.abs(x) > 0.1, 0] == 7 + 4 * (x[np.abs(x) > 0.1] > 0)).all()
    assert set(found["_SIDE"].ravel()) == {7, 11}


def test_authored_normals_stay_under_any_transform(tmp_path):
    mesh = ball()
    # Not the shape's own, as a tree's crown or a toon face has.
    authored = np.float32(trimesh.unitize(np.add(mesh.vertices, (0, 3, 0))))
    made = gltf_of(mesh, nodes=[{"mesh": 0, "scale": [-1, 2, 3], "rotation": [0.5] * 4}])
    made.attributes["NORMAL"] = made.array(authored)
    found, faces = first_primitive(simplified(made.save(tmp_path), 600))
    expected = trimesh.unitize(found["POSITION"] + (0, 3, 0))
    np.testing.assert_allclose(found["NORMAL"], expected, atol=0.02)
    assert trimesh.Trimesh(found["POSITION"], faces).volume == pytest.approx(4.18, rel=0.02)


def test_flat_shading_stays_flat(tmp_path):
    solid = trimesh.creation.icosphere(3)
    soup = fv.Mesh(solid.triangles.reshape(-1, 3), np.arange(solid.faces.size).reshape(-1, 3))
    made = gltf_of(soup)
    made.attributes["NORMAL"] = made.array(np.float32(np.repeat(solid.face_normals, 3, axis=0)))
    found, faces = first_primitive(simplified(made.save(tmp_path), 200))
    low, normals = trimesh.Trimesh(found["POSITION"], faces), found["NORMAL"][faces]
    assert low.is_watertight and (normals == normals[:, :1]).all()
    assert np.einsum("ij,ij->i", low.face_normals, normals[:, 0]).min() > 0.98


def test_an_arm_still_bends_and_its_seam_stays_shut(tmp_path):
    mesh, uv = tube()
    made = gltf_of(mesh, [based()], [picture(RED)], skins=[{"joints": [1, 2]}])
    made.tree["nodes"] = [{"mesh": 0, "skin": 0}, {"children": [2]}, {}]
    upper, count = np.clip(mesh.vertices[:, 1] + 0.5, 0, 1), len(mesh.vertices)
    made.attributes |= {
        "TEXCOORD_0": made.array(np.float32(uv)),
        "JOINTS_0": made.array(np.tile(np.uint8([0, 1, 0, 0]), (count, 1))),
        "WEIGHTS_0": made.array(np.float32(np.column_stack([1 - upper, upper, 0 * uv]))),
    }

    def bent(points, upper):
        return points + upper[:, None] * (points[:, [1, 0, 2]] * (-1, 1, 1) - points)

    found, faces = first_primitive(simplified(made.save(tmp_path), 0.1))
    np.testing.assert_allclose(found["WEIGHTS_0"].sum(axis=1), 1, atol=1e-6)
    low = bent(found["POSITION"], (found["WEIGHTS_0"] * (found["JOINTS_0"] == 1)).sum(axis=1))
    # Straight, the tube needs no ring at its elbow, and without one it would be 1.5 off.
    assert distances_to(fv.Mesh(low, faces), bent(mesh.vertices, upper)).max() < 0.05
    assert (np.linalg.norm(open_edges(low, faces), axis=2) > 2.9).all()


def test_a_morph_target_keeps_the_faces_that_it_needs(tmp_path):
    flat = sheet(np.zeros((40, 40)))
    bump = np.float32(np.exp(-20 * np.square(flat.vertices).sum(axis=1))[:, None] * (0, 0, 0.5))
    made = gltf_of(flat)
    made.primitives[0]["targets"] = [{"POSITION": made.array(bump)}]
    found, faces = first_primitive(simplified(made.save(tmp_path), 0.1))
    raised = fv.Mesh(found["POSITION"] + found[0], faces)
    assert np.abs(found["POSITION"][:, 2]).max() < 1e-5
    assert distances_to(raised, flat.vertices + bump).max() < 0.015


def test_instances_stay_instances_and_tiles_stay_closed(tmp_path):
    made = gltf_of(waves(), nodes=[{"mesh": 0, "translation": [2 * n, 0, 0]} for n in range(3)])
    out = simplified(made.save(tmp_path), 0.2)
    mesh = fv.read(out)
    assert len(opened(out)[0]["meshes"]) == 1 and 0 <= 1009 - len(mesh.faces) < 6
    x, y, _ = open_edges(mesh.vertices, mesh.faces).mean(axis=1).T
    assert ((np.abs(x - 2) > 2.9) | np.isclose(np.abs(y), 1)).all()


def test_parts_in_different_nodes_stay_closed(tmp_path):
    mesh = ball()
    is_upper = mesh.vertices[mesh.faces, 1].mean(axis=1) > 0.2
    made = Gltf(points=np.float32(mesh.vertices), faces=mesh.faces[is_upper])
    lower = {
        "attributes": {"POSITION": made.array(np.float32(4 * mesh.vertices))},
        "indices": made.array(np.uint32(mesh.faces[~is_upper]).ravel()),
    }
    made.tree["meshes"].append({"primitives": [lower]})
    made.tree["nodes"].append({"mesh": 1, "scale": [0.25] * 3})
    low = fv.read(simplified(made.save(tmp_path), 300))
    assert len(low.faces) == 300 and not len(open_edges(low.vertices.round(5), low.faces))


def test_instances_on_the_graphics_card_count_and_stay(tmp_path):
    made = gltf_of(ball(subdivisions=3))
    places = {"TRANSLATION": made.array(np.float32([[0, 0, 0], [3, 0, 0], [0, 3, 0], [3, 3, 0]]))}
    made.tree["nodes"][0]["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": places}}
    out = simplified(made.save(tmp_path), 800)
    assert len(first_primitive(out)[1]) == 200 and len(fv.read(out).faces) == 800


def test_what_cannot_be_simplified_is_left_whole(tmp_path):
    mesh = waves()
    made = gltf_of(mesh)
    shared = made.primitives[0]
    line = {"attributes": made.attributes, "indices": made.array(np.uint32([0, 5, 9])), "mode": 3}
    made.primitives.append(line)
    made.tree["meshes"] += [{"primitives": [dict(shared)], "name": name} for name in ("a", "spare")]
    made.tree["nodes"].append({"mesh": 1, "scale": [0, 0, 0]})
    found = fv.simplify_file(made.save(tmp_path), 2000, model="uniform", out=tmp_path / "low.glb")
    tree, binary = opened(tmp_path / "low.glb")
    low, line, hidden, spare = (p for each in tree["meshes"] for p in each["primitives"])
    assert tree["accessors"][low["indices"]]["count"] == 3 * (2000 - len(mesh.faces))
    for whole in line, hidden, spare:
        points = rows_of(tree, binary, whole["attributes"]["POSITION"])
        assert (points == np.float32(mesh.vertices)).all()
    notices = " ".join(found.notices(tmp_path / "low.glb"))
    assert "spare" in notices and "1,682 faces were left" in notices


def test_a_sparse_morph_target_stays_sparse(tmp_path):
    mesh = waves()
    made, raised = gltf_of(mesh), np.flatnonzero(mesh.vertices[:, 0] > 0.8).astype("u4")
    sparse = {
        "count": len(raised),
        "indices": {"bufferView": made.view(raised.tobytes()), "componentType": 5125},
        "values": {"bufferView": made.view(np.float32([0, 0, 1] * len(raised)).tobytes())},
    }
    entry = {"componentType": 5126, "type": "VEC3", "count": len(mesh.vertices), "sparse": sparse}
    made.primitives[0]["targets"] = [{"POSITION": len(made.tree["accessors"])}]
    made.tree["accessors"].append(entry)
    made.tree["meshes"][0]["weights"] = [0.5]
    out = simplified(path := made.save(tmp_path), 0.2)
    assert "bufferView" not in opened(out)[0]["accessors"][len(made.tree["accessors"]) - 1]
    assert distances_to(fv.read(out), fv.read(path).vertices).max() < 0.02


def test_draco_keeps_its_vertices_in_step_with_morph_targets(tmp_path):
    points, faces = np.float32(waves().vertices), np.uint32(waves().faces)
    made = gltf_of(waves())
    del made.attributes["TEXCOORD_0"]
    packed = DracoPy.encode(points, faces, quantization_bits=16, preserve_order=True)
    entry = {"bufferView": made.view(packed), "attributes": {"POSITION": 0}}
    made.primitives[0] |= {
        "extensions": {"KHR_draco_mesh_compression": entry},
        "targets": [{"POSITION": made.array(points[:, [2, 2, 0]] * np.float32([0, 0, 1]))}],
    }
    tree, binary = opened(simplified(made.save(tmp_path), 300))
    primitive = tree["meshes"][0]["primitives"][0]
    number = primitive["extensions"]["KHR_draco_mesh_compression"]["bufferView"]
    low = DracoPy.decode(view_of(tree, binary, number))
    moves = rows_of(tree, binary, primitive["targets"][0]["POSITION"])
    assert len(low.faces) == 300
    np.testing.assert_allclose(moves[:, 2], low.points[:, 0], atol=0.01)


def test_a_missing_buffer_is_named_before_the_work(tmp_path):
    made = gltf_of(waves())
    made.view(b"keyframes")
    made.tree["buffers"][-1]["uri"] = "walk.bin"
    with pytest.raises(InputError, match=r"walk\.bin"):
        simplified(made.save(tmp_path), 0.5)


def test_one_budget_is_shared_by_attention(tmp_path):
    mesh = ball(subdivisions=3)
    made = gltf_of(mesh, nodes=[{"mesh": 0}, {"mesh": 1, "translation": [3, 0, 0]}])
    made.tree["meshes"] *= 2
    np.save(tmp_path / "a.values.npy", np.repeat([0.1, 1.9], len(mesh.vertices)))
    out = simplified(made.save(tmp_path), 600, model=None, gaze=tmp_path / "a.values.npy")
    ignored, attended = np.bincount(fv.read(out).face_groups)
    assert ignored + attended == 600 and attended > 2 * ignored


def test_a_loss_is_refused_until_it_is_named(data, tmp_path):
    path, out = data / "assets/CesiumMan.glb", tmp_path / "man.obj"
    for drop in [], ["animations"]:
        with pytest.raises(UsageError, match=r"1 animation.*--drop animations,skins"):
            fv.simplify_file(path, 0.5, model="uniform", out=out, drop=drop)
    assert not list(tmp_path.iterdir())
    fv.simplify_file(path, 0.5, model="uniform", out=out, drop=["Skins, animations"])
    assert len(fv.read(out).faces) == 2336


@pytest.mark.parametrize("name", ["Knight", "AnimatedMorphSphere", "can-meshopt", "shoe-draco"])
def test_real_assets_keep_their_documents(data, tmp_path, name):
    path = data / f"assets/{name}.glb"
    out = simplified(path, 0.25, folder=tmp_path)
    (old, old_binary), (new, new_binary) = opened(path), opened(out)
    for key in old.keys() - REWRITTEN:
        assert unnumbered(new[key]) == unnumbered(old[key]), key
    for image in old.get("images", []):
        number = image["bufferView"]
        assert view_of(new, new_binary, number) == view_of(old, old_binary, number)
    for animation in old.get("animations", []):
        for number in (sampler["output"] for sampler in animation["samplers"]):
            assert (rows_of(new, new_binary, number) == rows_of(old, old_binary, number)).all()
    original, low = fv.read(path), fv.read(out)
    assert 0 <= round(len(original.faces) / 4) - len(low.faces) <= 2
    diagonal = np.linalg.norm(np.ptp(original.bounds, axis=0))
    assert distances_to(low, original.vertices).max() < 0.02 * diagonal
    assert out.stat().st_size < path.stat().st_size


@pytest.mark.parametrize("name", ["CesiumMan", "shoe-draco"])
def test_all_of_the_faces_is_the_same_file(data, tmp_path, name):
    path = data / f"assets/{name}.glb"
    (old, old_binary), (new, new_binary) = (
        opened(path),
        opened(simplified(path, 1.0, folder=tmp_path)),
    )
    assert all(new[key] == old[key] for key in old.keys() - {"bufferViews", "buffers"})
    for n in range(len(old["bufferViews"])):
        assert view_of(new, new_binary, n) == view_of(old, old_binary, n)


@pytest.mark.parametrize(("name", "gltfpack"), [("GreenCat", 0.039), ("Fox", 0.008)])
def test_awkward_characters_stay_whole(data, name, gltfpack):
    """At a tenth, no point is as far off as gltfpack 1.3's 99th percentile."""
    found = fv.simplify_file(data / f"assets/{name}.glb", 0.1, model="lee")
    original = found.original.mesh
    assert abs(len(found.mesh.faces) - len(original.faces) / 10) < 3
    assert found.errors["largest"][0] < gltfpack * np.linalg.norm(np.ptp(original.bounds, axis=0))
