"""The turning viewer, in real Chromium, against the still pictures."""

import json
from io import BytesIO

import numpy as np
import PIL.Image
import pytest
from solids import sheet

import foveate as fv
from foveate.core.material import Material, Texture
from foveate.plot.colours import ColourScale
from foveate.report.mesh_viewer import embedded_mesh, embedded_modules
from foveate.report.viewer_materials import packed_materials
from foveate.report.viewer_mesh import ViewerMesh

RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)
CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


def texture(*rows, **options):
    pixels = np.array(rows, np.uint8).reshape(len(rows), len(rows[0]), -1)
    return Texture(pixels.repeat(32, axis=0).repeat(32, axis=1), **options)


def flat(colour, **options):
    return Material(texture([colour]), is_unlit=True, **options)


def shown(page, folder, material, look="plain", colours=None, backwards=False):
    """The colours at the middles of a square's quarters, by rows from the top."""
    faces = np.array([(0, 1, 2), (0, 2, 3)])[:, :: -1 if backwards else 1]
    mesh = fv.Mesh(np.column_stack([CORNERS, [0] * 4]), faces, colours, CORNERS, [material])
    packet = embedded_mesh(mesh, np.ones(4), ColourScale(1), (0, 0))
    (folder / "page.html").write_text(
        f'<script type="importmap">{json.dumps(embedded_modules())}</script>'
        f'<figure data-mesh="{packet}"><button></button><input type="checkbox" checked></figure>'
        "<style>canvas { width: 100px; height: 100px }</style>"
        '<script type="module">import "embed.js"</script>'
    )
    page.goto((folder / "page.html").as_uri())
    canvas = page.locator("canvas")
    page.wait_for_function("document.querySelector('canvas')?.width === 200")
    page.locator("input").set_checked(look == "heat")
    picture = np.asarray(PIL.Image.open(BytesIO(canvas.screenshot())).convert("RGB"), int)
    return picture[30::40, 30::40].reshape(4, 3)


def test_colours_glow_and_glass(page, tmp_path):
    def near(found, *expected):
        return np.allclose(found, expected, atol=3)

    quarters = texture([RED, GREEN], [BLUE, WHITE])
    assert near(shown(page, tmp_path, Material(quarters, is_unlit=True)), RED, GREEN, BLUE, WHITE)
    moved = texture([RED, GREEN], wrap=("clamp", "clamp"), placement=((1, 0, 1), (0, 1, 0)))
    assert near(shown(page, tmp_path, Material(texture([(0, 0, 0)]), emission=moved)), GREEN)
    assert near(shown(page, tmp_path, flat(WHITE), colours=[BLUE] * 4), BLUE)
    assert near(shown(page, tmp_path, flat(RED, opacity=texture([128]))), (150, 22, 22))


@pytest.mark.parametrize("look", ["plain", "heat"])
def test_cut_outs_and_one_sided_faces_hold_in_every_look(page, tmp_path, look):
    stencil = flat(RED, opacity=texture([255, 100], [100, 100]), cutoff=0.5, is_two_sided=False)
    assert (shown(page, tmp_path, stencil, look)[:, 0] > 100).tolist() == [True] + [False] * 3
    assert (shown(page, tmp_path, stencil, look, backwards=True) == 44).all()


def test_a_normal_map_is_lit_from_the_upper_left(page, tmp_path):
    left, right, up, down = (40, 128, 220), (215, 128, 220), (128, 215, 220), (128, 40, 220)
    material = Material(texture([WHITE]), normal_map=texture([left, right], [up, down]))
    levels = shown(page, tmp_path, material)[:, 0]
    assert levels[0] > levels[1] + 30
    assert levels[2] > levels[3] + 30


def test_merged_points_keep_their_texture_coordinates_and_materials():
    plain = sheet(np.zeros((150, 150)))
    corners = plain.vertices[plain.faces][..., :2]
    is_right = corners.mean(axis=1)[:, 0] > 0
    uv = corners + 5 * is_right[:, None, None]
    mesh = fv.Mesh(plain.vertices, plain.faces, None, uv, [flat(RED), flat(BLUE)], 1 * is_right)
    drawn = ViewerMesh.of(mesh, np.ones(len(mesh.vertices))).within(4000)
    assert 1000 < len(drawn.faces) <= 4000
    expected = drawn.points[:, :2] * np.sqrt(8) + 5 * (drawn.looks["material"] - 1)
    assert np.abs(drawn.looks["uv"] - expected).max() < 0.05


def test_textures_are_reduced_to_fit():
    large = Material(Texture(np.zeros((2000, 1000, 3), np.uint8)))
    (first, second), files = packed_materials([large, large], 500_000)
    assert first == second
    assert PIL.Image.open(BytesIO(files.tobytes())).size == (500, 1000)
