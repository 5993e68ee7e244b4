import pickle

import numpy as np
import pytest
from assets import BLUISH, RED, picture

from foveate.io.mesh import read_mesh
from foveate.io.mesh_writer import losses, write_mesh
from foveate.io.meshes.gltf.document import Document

POINTS = """mtllib in.mtl
v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0
vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1
vn 0 0.6 0.8\nvn 0 0 1
"""
SQUARE = POINTS + "usemtl a\nf 1/1 2/2 3/3 4/4\n"
CAR = f"""{POINTS}o Car
g body paint
usemtl Material #25
s 1
f 1/1/1 2/2/1 3/3/1
s off
f 1/1/2 3/3/2 4/4/2
g glass
usemtl Material #26 # tinted
f 1/1/2 2/2/2 4/4/2
o Road
usemtl (null)
f 2/2/2 3/3/2 4/4/2
"""
PAINT = """newmtl Material #25
Ns 250.000000
Kd 0.8 0.8 0.8
Pr 0.25
vendor_thing 3 x
map_Kd -s 4 2 1 -o 0.5 0 0 -clamp on maps/my skin.tga
map_Ks maps/shine#1.png
map_Bump -bm 0.5 maps/normal.png
map_Ns lost.png

newmtl Material #26
Kd 0 0 1
Ke 1 0 0
Tr 0.6
"""
BLENDER = """newmtl a
Ns 250.000000
Ka 1.000000 1.000000 1.000000
Kd 0.800000 0.800000 0.800000
Ks 0.500000 0.500000 0.500000
Ke 0.000000 0.000000 0.000000
Ni 1.450000
d 1.000000
illum 2
"""


def read(folder, obj, mtl, files=()):
    for name, content in {"in.obj": obj.encode(), "in.mtl": mtl.encode(), **dict(files)}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return read_mesh(folder / "in.obj")


@pytest.fixture
def car(tmp_path):
    maps = {"my skin.tga": picture(RED, "TGA"), "shine#1.png": picture(RED)}
    maps["normal.png"] = picture(BLUISH)
    return read(tmp_path, CAR, PAINT, {f"maps/{name}": file for name, file in maps.items()})


def faces_of(path):
    """Each face's names, and its corners' numbers."""
    state, tables, faces = {}, {"v": [], "vt": [], "vn": []}, []
    for line in path.read_text().splitlines():
        key, _, rest = line.partition(" # ")[0].partition(" ")
        if key in tables:
            tables[key].append([round(float(x), 5) for x in rest.split()])
        elif key == "f":
            pairs = (zip(tables, c.split("/"), strict=True) for c in rest.split())
            faces.append((state, [tables[k][int(n) - 1] for pair in pairs for k, n in pair]))
        elif key != "mtllib":
            state = state | ({"g": ""} if key == "o" else {}) | {key: rest}
    return faces


def test_obj_to_obj_keeps_everything(tmp_path, car):
    out = tmp_path / "elsewhere/low.obj"
    assert not losses(out, car)
    write_mesh(out, pickle.loads(pickle.dumps(car)))
    assert faces_of(out) == faces_of(tmp_path / "in.obj")
    assert out.with_suffix(".mtl").read_text() == PAINT.replace("maps/", "")
    for file in (tmp_path / "maps").iterdir():
        assert (out.parent / file.name).read_bytes() == file.read_bytes()


def test_obj_to_glb_keeps_parts_normals_and_materials(tmp_path, car):
    lost = losses(tmp_path / "a.glb", car)
    assert lost == {"materials": "MTL's map_Ks, MTL's map_Ns, MTL's vendor_thing"}
    write_mesh(tmp_path / "a.glb", car)
    document = Document(tmp_path / "a.glb")
    nodes = [(node["name"], node.get("children")) for node in document.tree["nodes"]]
    assert nodes == [("Car", [1, 2]), ("body paint", None), ("glass", None), ("Road", None)]
    tangents = document.geometry(document.tree["meshes"][0]["primitives"][0]).attributes["TANGENT"]
    np.testing.assert_allclose(tangents, [[1, 0, 0, 1]] * len(tangents), atol=1e-6)
    mesh = read_mesh(tmp_path / "a.glb")
    np.testing.assert_allclose(mesh.normals, car.normals, atol=1e-6)
    np.testing.assert_allclose(mesh.uv[0], [[0.5, 0], [4.5, 0], [4.5, 2]])
    paint, glass = mesh.materials
    assert (paint.name, paint.roughness, paint.normal_scale) == ("Material #25", 0.25, 0.5)
    assert paint.base.wrap == ("clamp", "clamp") and (paint.base.pixels == RED).all()
    np.testing.assert_allclose(paint.normal_map.placement, [[0.25, 0, -0.125], [0, 0.5, 0]])
    assert [t.pixels.ravel().tolist() for t in glass.textures] == [[0, 0, 255], [*RED], [102]]
    assert mesh.face_textures.tolist() == [0, 0, 1, -1]


def test_poorer_formats_name_their_losses(tmp_path, car):
    assert losses(tmp_path / "a.ply", car).keys() == {"normals", "groups", "materials"}
    assert losses(tmp_path / "a.stl", car).keys() == {"uv", "normals", "groups", "materials"}


def test_blenders_defaults_are_no_loss(tmp_path):
    mesh = read(tmp_path, POINTS + "o Cube\ns 0\nusemtl a\nf 1//2 2//2 3//2\n", BLENDER)
    assert mesh.materials[0].roughness == 0.5
    assert not any(losses(tmp_path / f"a.{kind}", mesh) for kind in ("glb", "obj", "ply", "stl"))


def test_lines_points_and_curves_are_named(tmp_path):
    mesh = read(tmp_path, SQUARE + "l 1 2\nl 2 3\np 1\ncurv 0 1 1 2\n", BLENDER)
    lost = {"lines": "2 lines", "points": "1 point", "curves": "1 curve"}
    assert losses(tmp_path / "a.obj", mesh) == lost


def test_smoothing_groups_give_a_glb_its_normals(tmp_path):
    ridge = "v 0 0 1\nv 0 1 1\nv 1 0 0\nv -1 0 0\ns 1\nf 1 3 2\n{}f 1 2 4\n"
    for between, expected in ("", (0, 0, 1)), ("s 2\n", (0.5**0.5, 0, 0.5**0.5)):
        write_mesh(tmp_path / "a.glb", read(tmp_path, ridge.format(between), ""))
        mesh = read_mesh(tmp_path / "a.glb")
        np.testing.assert_allclose(mesh.normals[0, 0], expected, atol=1e-6)
        assert len(mesh.groups) == 1


@pytest.mark.parametrize(
    ("lines", "opacity"),
    [("Tr 1", None), ("d 0.2\nTr 0.2", 51), ("map_d cut.png", 100), ("d .5\nmap_d grey.png", 30)],
)
def test_opacity(tmp_path, lines, opacity):
    files = {"cut.png": picture((9, 9, 9, 100)), "grey.png": picture((60, 60, 60))}
    write_mesh(tmp_path / "a.glb", mesh := read(tmp_path, SQUARE, f"newmtl a\n{lines}", files))
    for (found,) in mesh.materials, read_mesh(tmp_path / "a.glb").materials:
        assert (found.opacity and found.opacity.pixels[0, 0, 0]) == opacity


def test_a_no_break_space_is_a_space(tmp_path, car):
    assert read(tmp_path, CAR.replace(" ", "\xa0"), PAINT).digest == car.digest


def test_heights_are_not_taken_for_normals(tmp_path):
    mesh = read(tmp_path, SQUARE, "newmtl a\nbump h.png", {"h.png": picture((90, 90, 90))})
    assert (mesh.materials[0].normal_map, mesh.materials[0].unread) == (None, ("bump",))


@pytest.mark.parametrize("kind", ["TGA", "BMP", "DDS", "TIFF"])
def test_a_texture_in_a_sister_folder(tmp_path, caplog, kind):
    files = {f"../images/red.{kind}": picture(RED, kind)}
    mesh = read(tmp_path / "models", SQUARE, f"newmtl a\nmap_Kd ..\\images\\red.{kind}", files)
    assert (mesh.textures[0] == RED).all() and not caplog.text


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("../../photo.png", "unsafe"),
        ("{}/asset/photo.png", "unsafe"),
        ("../notes.txt", "not a picture"),
        ("notes.txt", "not a picture"),
        ("lost.png", "missing"),
    ],
)
def test_private_files_stay_out_of_a_result(tmp_path, caplog, name, cause):
    files = dict.fromkeys(["../../photo.png", "../photo.png"], picture(RED))
    files |= dict.fromkeys(["../notes.txt", "notes.txt"], b"private")
    mtl = "newmtl a\nmap_Kd {0}\nmap_Ks {0}\n".format(name.format(tmp_path))
    write_mesh(tmp_path / "out/a.obj", read(tmp_path / "asset/models", SQUARE, mtl, files))
    assert cause in caplog.text
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["a.mtl", "a.obj"]
    assert (tmp_path / "out/a.mtl").read_text() == mtl


def test_the_home_folder_is_no_assets_folder(tmp_path, caplog, monkeypatch):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path))
    files = {"../Pictures/me.png": picture(RED)}
    mesh = read(tmp_path / "Downloads", SQUARE, "newmtl a\nmap_Kd ../Pictures/me.png", files)
    assert mesh.textures[0].size == 3 and "unsafe" in caplog.text


def test_names_that_are_not_utf8_come_back(tmp_path):
    files = {"in.obj": SQUARE.encode().replace(b"usemtl a", b"o t\xeate\nusemtl dor\xe9")}
    mesh = read(tmp_path, "", "", files | {"in.mtl": b"newmtl dor\xe9\nKd 1 0 0\n"})
    assert (mesh.textures[0] == RED).all()
    write_mesh(tmp_path / "a.glb", mesh)
    write_mesh(tmp_path / "a.obj", mesh)
    assert b"o t\xeate\nusemtl dor\xe9\n" in (tmp_path / "a.obj").read_bytes()
