from io import BytesIO

import numpy as np
import PIL.Image
import pytest
import trimesh
from hypothesis import example, given
from hypothesis import strategies as st
from textured import poster

import foveate as fv
from foveate.core.material import Texture
from foveate.io.mesh_writer import write_mesh
from foveate.io.meshes.textures import bare_jpeg, encode_texture
from foveate.samples import SAMPLES

SUFFIXES = "glb", "obj", "ply"
CAT = PIL.Image.fromarray(fv.read(SAMPLES / "cat.jpg").pixels)


def as_jpeg(picture, **options):
    picture.save(file := BytesIO(), "JPEG", **options)
    return file.getvalue()


def tags(tag, value):
    exif = PIL.Image.Exif()
    exif[tag] = value
    return exif


def wearing(folder, jpeg):
    write_mesh(folder / "in.obj", poster(6))
    (folder / "skin.jpg").write_bytes(jpeg)
    (folder / "in.mtl").write_text("newmtl material0\nmap_Kd skin.jpg\n")
    return fv.read(folder / "in.obj")


def as_trimesh_reads(path):
    peer = trimesh.load(path)
    if path.suffix == ".glb":
        return next(iter(peer.geometry.values())).visual.material.baseColorTexture
    return peer.visual.material.image


@pytest.mark.parametrize(("mode", "progressive"), [("RGB", False), ("RGB", True), ("L", False)])
def test_a_jpeg_passes_through_every_format_as_it_was(tmp_path, mode, progressive):
    jpeg = as_jpeg(CAT.convert(mode), progressive=progressive)
    mesh = fv.simplify(wearing(tmp_path, jpeg), 20)
    for number, suffix in enumerate(SUFFIXES * 2):
        write_mesh(path := tmp_path / f"out{number}.{suffix}", mesh)
        holder = path if suffix == "glb" else tmp_path / f"out{number}.texture0.jpg"
        assert jpeg in holder.read_bytes()
        assert np.array_equal(as_trimesh_reads(path).convert(mode), PIL.Image.open(BytesIO(jpeg)))
        mesh = fv.read(path)
    assert b'"image/jpeg"' in (tmp_path / "out0.glb").read_bytes()


def test_metadata_and_what_trails_the_picture_stay_behind(tmp_path):
    private = as_jpeg(CAT, exif=tags(0x013B, "an artist"), comment="at home") + b"a film"
    assert encode_texture(wearing(tmp_path, private).materials[0].base) == (".jpg", as_jpeg(CAT))


@pytest.mark.parametrize(
    "jpeg",
    [as_jpeg(CAT, exif=tags(0x0112, 3)), as_jpeg(CAT.convert("CMYK"))],
    ids=["turned", "cmyk"],
)
def test_a_jpeg_that_would_look_otherwise_becomes_a_png(tmp_path, jpeg):
    mesh = wearing(tmp_path, jpeg)
    ending, content = encode_texture(mesh.materials[0].base)
    assert ending == ".png"
    assert np.array_equal(PIL.Image.open(BytesIO(content)), mesh.textures[0])


@given(st.integers(2, 700), st.binary(max_size=4))
@example(162, b"\x00\x5c\x00\xa6")
def test_whatever_the_damage_the_pixels_are_written_exactly(at, noise):
    jpeg = as_jpeg(CAT.resize((16, 16)))
    pixels = np.asarray(PIL.Image.open(BytesIO(jpeg)))
    texture = Texture(pixels, bare_jpeg(BytesIO(jpeg[:at] + noise + jpeg[at + 2 :])))
    _, content = encode_texture(texture)
    assert np.array_equal(PIL.Image.open(BytesIO(content)), pixels)
