import json

import DracoPy
import numpy as np
import pytest
import trimesh
from assets import BLUISH, RED, UV, Gltf, based, picture
from solids import ball

from foveate.core.errors import FoveateError, InputError
from foveate.io.mesh import read_mesh
from foveate.io.mesh_writer import losses, write_mesh
from foveate.io.meshes.gltf import container, materials
from foveate.io.meshes.gltf.document import Document
from foveate.io.meshes.placement import as_matrix, moved


def transformed(index, **move):
    return {"index": index, "extensions": {"KHR_texture_transform": move}}


def lamp(**changes):
    material = based(transformed(0, scale=[2, 3]), baseColorFactor=[1, 1, 1, 0.5]) | {
        "name": "Lamp #1",
        "alphaMode": "MASK",
        "alphaCutoff": 0.2,
        "emissiveFactor": [0.25, 0, 0],
        "emissiveTexture": transformed(1, rotation=np.pi / 2, offset=[0.5, 0]),
        "normalTexture": {"index": 2, "scale": 0.5},
        "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 4}},
    }
    pictures = picture((0, 255, 0, 200)), picture((255, 255, 255)), picture(BLUISH)
    file = Gltf([material | changes], pictures, samplers=[{"wrapS": 33071, "wrapT": 33648}])
    file.tree["textures"][0]["sampler"] = 0
    return file


@pytest.mark.parametrize("through", [None, "out.glb", "o ut.gltf"])
def test_a_whole_material(tmp_path, through):
    mesh = read_mesh(lamp().save(tmp_path))
    if through:
        assert not losses(tmp_path / through, mesh)
        write_mesh(tmp_path / through, mesh)
        mesh = read_mesh(tmp_path / through)
    (found,) = mesh.materials
    assert (found.name, found.cutoff, found.normal_scale) == ("Lamp #1", 0.2, 0.5)
    assert found.base.wrap == found.opacity.wrap == ("clamp", "mirror")
    assert not found.is_two_sided and not found.is_unlit
    colours = [texture.pixels[0, 0].tolist() for texture in found.textures]
    assert colours == [[0, 255, 0], [*RED], [100], [*BLUISH]]
    u, v = UV[:3].T
    for texture, (s, t) in (
        (found.base, (2 * u, 3 * v)),
        (found.emission, (v + 0.5, -u)),
        (found.normal_map, (u, v)),
    ):
        placed = moved(mesh.uv[0], as_matrix(texture.placement))
        np.testing.assert_allclose(placed.T, (s, 1 - t), atol=1e-6)


def test_obj_and_ply_take_what_they_can_of_a_material(tmp_path):
    mesh = read_mesh(lamp().save(tmp_path))
    assert "mirroring" in losses(tmp_path / "a.obj", mesh)["materials"]
    assert "emission, normal maps" in losses(tmp_path / "a.ply", mesh)["materials"]
    write_mesh(tmp_path / "a.obj", mesh)
    (found,) = read_mesh(tmp_path / "a.obj").materials
    assert (found.name, found.normal_scale, found.unread) == ("Lamp #1", 0.5, ())
    colours = [texture.pixels[0, 0].tolist() for texture in found.textures]
    assert colours == [[0, 255, 0], [*RED], [255], [*BLUISH]]


def test_specular_glossiness_gives_its_diffuse_colour(tmp_path):
    glossy = {"KHR_materials_pbrSpecularGlossiness": {"diffuseTexture": {"index": 0}}}
    mesh = read_mesh(Gltf([{"extensions": glossy}], [picture(RED)]).save(tmp_path))
    assert (mesh.textures[0] == RED).all() and not mesh.unread


@pytest.mark.parametrize("kind", ["webp", "avif"])
def test_a_picture_that_an_extension_names(tmp_path, kind):
    textures = [{"extensions": {f"EXT_texture_{kind}": {"source": 0}}}]
    file = Gltf([based()], [picture(RED, kind)], textures=textures)
    np.testing.assert_allclose(read_mesh(file.save(tmp_path)).textures[0][0, 0], RED, atol=5)


def test_ktx2_gives_one_warning_and_the_plain_factor(tmp_path, caplog):
    textures = [{"extensions": {"KHR_texture_basisu": {"source": 0}}}]
    file = Gltf([based(baseColorFactor=[1, 0, 0, 1])] * 2, [b"\xabKTX 20\xbb"], textures=textures)
    mesh = read_mesh(file.save(tmp_path))
    assert mesh.textures[1].tolist() == [[[*RED]]] and mesh.unread == ("materials",)
    assert len(caplog.messages) == 1 and "KTX2" in caplog.text


def test_pictures_are_decoded_once_if_drawn_and_tinted_copies_are_bounded(tmp_path, monkeypatch):
    decoded, decode = [], materials.decode
    monkeypatch.setattr(materials, "decode", lambda *a, **k: decoded.append(1) or decode(*a, **k))
    monkeypatch.setattr(materials, "_TINTED_BYTES", 3 * 1024**2)
    entries = [based(), based() | {"occlusionTexture": {"index": 1}}]
    entries += [based(baseColorFactor=[red, 1, 1, 1]) for red in (0.5, 0.5, 0.25)]
    mesh = read_mesh(Gltf(entries, [picture(RED, side=1024), picture(RED)]).save(tmp_path))
    a, b, c, d, e = mesh.textures
    assert len(decoded) == 1 and a is b and c is d and e.shape == (512, 512, 3)
    assert "full size" in losses(tmp_path / "a.obj", mesh)["materials"]


def test_a_mirrored_node_is_not_inside_out(tmp_path):
    shape = ball(subdivisions=1)
    file = Gltf(points=np.float32(shape.vertices), faces=shape.faces)
    file.tree["nodes"].append({"mesh": 0, "scale": [-1, 1, 1]})
    mesh = read_mesh(file.save(tmp_path))
    assert (np.linalg.det(mesh.vertices[mesh.faces]) > 0).all()


def test_a_skin_follows_its_joints_and_not_its_node(tmp_path):
    turn = {"rotation": [-(0.5**0.5), 0, 0, 0.5**0.5], "children": [1]}
    file = Gltf(nodes=[turn, {}, {"mesh": 0, "skin": 0, "scale": [9, 9, 9]}])
    file.tree["skins"] = [{"joints": [1]}]
    file.attributes["JOINTS_0"] = file.array(np.zeros((4, 4), "u1"))
    file.attributes["WEIGHTS_0"] = file.array(np.float32([[1, 0, 0, 0]] * 4))
    mesh = read_mesh(file.save(tmp_path))
    np.testing.assert_allclose(mesh.bounds, [[0, 0, -1], [1, 0, 0]], atol=1e-9)
    assert losses(tmp_path / "a.obj", mesh) == {"skins": "1 skin"}


def test_draco_is_decoded_and_its_damage_is_one_error(tmp_path):
    shape = ball(subdivisions=2)
    content = DracoPy.encode(np.float32(shape.vertices), np.uint32(shape.faces))

    def saved(content):
        file = Gltf(points=np.float32(shape.vertices), faces=shape.faces)
        del file.attributes["TEXCOORD_0"], file.tree["accessors"][0]["bufferView"]
        entry = {"bufferView": file.view(content), "attributes": {"POSITION": 0}}
        file.primitives[0]["extensions"] = {"KHR_draco_mesh_compression": entry}
        return file.save(tmp_path)

    mesh = read_mesh(saved(content))
    assert len(mesh.faces) == len(shape.faces)
    assert mesh.face_areas.sum() == pytest.approx(shape.face_areas.sum(), 1e-3)
    for damaged in content[:20], content[: len(content) // 2], bytes(len(content)):
        with pytest.raises(InputError, match="Draco data is damaged"):
            read_mesh(saved(damaged))


def test_meshopt_is_decoded_and_its_damage_is_one_error(tmp_path):
    def saved(content):
        file = Gltf()
        packed = {"buffer": file.view(content), "byteLength": len(content), "count": 6}
        packed |= {"byteStride": 4, "mode": "INDICES"}
        file.tree["bufferViews"][2]["extensions"] = {"EXT_meshopt_compression": packed}
        return file.save(tmp_path)

    # By the extension's text: a header, twice the zigzag code of each step, and a tail.
    content = bytes([0xD1, 0, 4, 4, 4, 2, 6, 0, 0, 0, 0])
    assert read_mesh(saved(content)).faces.tolist() == [[0, 1, 2], [3, 2, 0]]
    for damaged in content[:5], bytes(len(content)):
        with pytest.raises(InputError, match=r"Malformed|damaged"):
            read_mesh(saved(damaged))


@pytest.mark.parametrize("name", ["shoe-draco.glb", "can-meshopt.glb"])
def test_a_compressed_asset_has_the_counts_and_bounds_that_it_declares(data, name):
    document = Document(data / "assets" / name)
    tree, faces = document.tree, 0
    for primitive in (p for mesh in tree["meshes"] for p in mesh["primitives"]):
        declared = tree["accessors"][primitive["attributes"]["POSITION"]]
        points = document.geometry(primitive).attributes["POSITION"]
        scale = 32767 if declared.get("normalized") else 1
        assert len(points) == declared["count"]
        size = np.ptp([declared["min"], declared["max"]])
        np.testing.assert_allclose(points.max(axis=0) * scale, declared["max"], atol=size / 500)
        faces += tree["accessors"][primitive["indices"]]["count"] // 3
    assert len(read_mesh(data / "assets" / name).faces) == faces


@pytest.mark.parametrize(
    ("tree", "lost"),
    [
        ({}, {}),
        ({"nodes": [{"children": [1], "scale": [2, 2, 2]}, {"mesh": 0, "name": "a"}]}, {}),
        ({"nodes": [{"mesh": 0}, {"name": "socket"}]}, {"nodes": "the tree of 2 nodes"}),
        ({"nodes": [{"mesh": 0}] * 2}, {"nodes": "the tree of 2 nodes"}),
        ({"nodes": [{"mesh": 0, "extras": {"hp": 3}}]}, {"extras": "custom properties"}),
        ({"animations": [{}] * 76}, {"animations": "76 animations"}),
        ({"cameras": [{}]}, {"cameras": "1 camera"}),
        ({"extensions": {"KHR_lights_punctual": {"lights": [{}]}}}, {"lights": "1 light"}),
        ({"scenes": [{"nodes": [0]}] * 2}, {"scenes": "1 further scene"}),
        ({"extensionsUsed": ["VRM", "KHR_mesh_quantization"]}, {"extensions": "VRM"}),
        ({"materials": [{"occlusionTexture": {"index": 0}}]}, {"materials": "occlusion maps"}),
    ],
)
def test_what_a_mesh_does_not_hold_is_named(tmp_path, tree, lost):
    assert losses(tmp_path / "a.obj", read_mesh(Gltf(**tree).save(tmp_path))) == lost


def test_further_attributes_morphs_and_lines_are_named(tmp_path):
    file = Gltf()
    file.primitives.append(file.primitives[0] | {"mode": 1})
    file.primitives[0]["targets"] = [{"POSITION": 0}]
    file.attributes |= {"TEXCOORD_1": 1, "COLOR_0": file.array(np.full((4, 4), 0.5, "f4"))}
    assert losses(tmp_path / "a.obj", read_mesh(file.save(tmp_path))) == {
        "morphs": "1 morph target",
        "attributes": "TEXCOORD_1, the alpha of COLOR_0",
        "lines": "1 part of lines or points",
    }


def test_a_buffer_never_comes_from_outside_the_folder(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "private.bin").write_bytes(bytes(48))
    file = Gltf()
    file.tree["buffers"][0]["uri"] = "../private.bin"
    with pytest.raises(InputError, match="unsafe"):
        read_mesh(file.save(tmp_path / "model"))


def test_the_container_keeps_other_keys_buffers_and_files(tmp_path, monkeypatch):
    tree = {"buffers": [{"uri": "old.bin", "name": "a"}, {"byteLength": 9}]}
    (tmp_path / "a.bin").write_text("theirs")
    for name in "a.gltf", "a.glb":
        container.write_container(tmp_path / name, tree, b"12345")
        document = Document(tmp_path / name)
        assert document.span({"buffer": 0, "byteLength": 5}) == b"12345"
        assert [b.get("name") for b in document.tree["buffers"]] == ["a", None]
    assert (tmp_path / "a.bin").read_text() == "theirs"
    assert (tmp_path / "a.glb").stat().st_size % 4 == 0
    monkeypatch.setattr(container, "_MAX_GLB_BYTES", 50)
    with pytest.raises(FoveateError, match="4 GiB"):
        container.write_container(tmp_path / "b.glb", tree, b"12345")


def test_a_gltf_has_its_pictures_beside_it_and_opens_elsewhere(tmp_path):
    write_mesh(tmp_path / "a.gltf", read_mesh(Gltf([based()], [picture(RED)]).save(tmp_path)))
    assert json.loads((tmp_path / "a.gltf").read_text())["images"] == [{"uri": "a.texture0.png"}]
    assert trimesh.load(tmp_path / "a.gltf").area == 1
