"""Each right value comes from the glTF 2.0 specification, or from plain geometry."""

from dataclasses import replace

import numpy as np
import pytest
from solids import ball, box, owl, together

import foveate as fv
from foveate.core.material import Material, Texture
from foveate.surface.render import restore_view
from foveate.surface.subdivide import subdivide

RED, BLUE, WHITE, BLACK = (255, 0, 0), (0, 0, 255), (255, 255, 255), (0, 0, 0)
CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
FRONT = fv.Camera((0.5, 0.5, 5), (0.5, 0.5, 0), (0, 1, 0), 1, 64, 64, perspective=False)
BACK = replace(FRONT, eye=(0.5, 0.5, -5))


def row(*texels, **options):
    """A texture of upright stripes."""
    stripes = np.array(texels, np.uint8).reshape(1, len(texels), -1)
    return Texture(stripes.repeat(64 if len(texels) > 1 else 1, axis=1), **options)


def flat(colour, **options):
    return Material(row(colour), is_unlit=True, **options)


def cards(*materials, uv=CORNERS, **options):
    """Unit squares that face +Z, each 0.2 behind the last."""
    count = len(materials)
    vertices = [(x, y, -0.2 * n) for n in range(count) for x, y in CORNERS]
    faces = [4 * n + np.array(face) for n in range(count) for face in [(0, 1, 2), (0, 2, 3)]]
    chosen = np.arange(count).repeat(2)
    return fv.Mesh(vertices, faces, None, np.tile(uv, (count, 1)), materials, chosen, **options)


def drawn(mesh, camera=FRONT, lighting="diffuse"):
    return fv.render(mesh, camera, lighting, coloured=True)


def letters(view, count):
    """Red or blue, at the middle of each of `count` columns."""
    columns = ((np.arange(count) + 0.5) * view.width / count).astype(int)
    return "".join("r" if pixel[0] > pixel[2] else "b" for pixel in view.pixels[32, columns])


@pytest.mark.parametrize(
    ("wrap", "expected"), [("repeat", "rbrbrbrb"), ("clamp", "rrrbbbbb"), ("mirror", "brrbbrrb")]
)
def test_colours_and_cut_outs_wrap_and_are_placed(wrap, expected):
    options = {"wrap": (wrap, "repeat"), "placement": ((4, 0, -1), (0, 1, 0))}
    assert letters(drawn(cards(Material(row(RED, BLUE, **options)))), 8) == expected
    stencil = flat(RED, opacity=row(255, 0, **options), cutoff=0.5)
    assert letters(drawn(cards(stencil, flat(BLUE))), 8) == expected


def test_opacity_has_v_upwards():
    upper = Texture(np.array([255, 0], np.uint8).repeat(64).reshape(-1, 1, 1))
    shown = drawn(cards(flat(RED, opacity=upper, cutoff=0.5))).foreground
    assert shown[:32].all()
    assert not shown[32:].any()


@pytest.mark.parametrize("lighting", ["occlusion", "diffuse", "specular"])
def test_light_does_not_change_what_glows_or_is_unlit(lighting):
    assert (drawn(cards(flat((10, 90, 200))), lighting=lighting).pixels == (10, 90, 200)).all()
    glowing = Material(row(BLACK), emission=row((10, 90, 200)))
    assert np.allclose(drawn(cards(glowing), lighting=lighting).pixels[..., 2], 200, atol=1)


def test_a_cut_out_follows_perspective_and_is_restored():
    mesh = cards(flat(RED, opacity=row(255, 0), cutoff=0.5))
    view = drawn(mesh, fv.Camera.framing(mesh, 55, 20, field_deg=90, width=200, height=200))
    x = view.project(mesh.vertices[:, 0])[view.foreground]
    assert x.max() == pytest.approx(0.5, abs=0.005)
    restored = restore_view(view.pixels, mesh, view.camera, cut_outs=True)
    assert np.array_equal(restored.faces, view.faces)
    assert np.array_equal(restored.coverage, view.coverage)
    assert fv.render(mesh, FRONT).foreground.all()


@pytest.mark.parametrize("opacity", [0.1, 0.3, 0.6])
def test_glass_mixes_with_what_is_behind_it(opacity):
    view = drawn(cards(flat(RED, opacity=row(round(255 * opacity))), flat(BLUE)))
    assert np.allclose(view.pixels / 255, (opacity, 0, 1 - opacity), atol=0.06)
    assert (view.faces >= 2).all()


@pytest.mark.parametrize("perspective", [False, True])
def test_the_back_of_a_one_sided_face_is_not_seen(perspective):
    mesh = cards(flat(RED), flat(BLUE, is_two_sided=False))
    assert letters(drawn(mesh, replace(BACK, perspective=perspective)), 2) == "rr"
    mesh = cards(flat(BLUE, is_two_sided=False), flat(RED))
    assert letters(drawn(mesh, replace(FRONT, perspective=perspective)), 2) == "bb"


def test_a_one_sided_floor_that_reaches_behind_the_eye_is_seen():
    camera = fv.Camera((0.5, 0.5, 0.05), (0.5, 1, 0), (0, 0, 1), 0.5, 32, 32)
    mesh = cards(flat(RED, is_two_sided=False))
    assert np.array_equal(drawn(mesh, camera).faces, fv.render(mesh, camera).faces)
    assert drawn(mesh, camera).foreground.any()


@pytest.mark.parametrize("hull", ["inverted", "cut away"])
def test_a_hull_that_is_not_seen_casts_no_shadow(hull):
    inner, outer = ball(1, 3), ball(1.1, 3)
    both = together(inner, fv.Mesh(outer.vertices, outer.faces[:, ::-1]))
    options = {"is_two_sided": False} if hull == "inverted" else {"opacity": row(0), "cutoff": 0.5}
    materials = Material(row(WHITE), is_two_sided=False), flat(BLACK, **options)
    chosen = np.arange(2).repeat(len(inner.faces))
    mesh = fv.Mesh(both.vertices, both.faces, None, None, materials, chosen)
    camera = fv.Camera.framing(mesh, width=33, height=33)
    assert (fv.Renderer(mesh).render(camera, coloured=True, relief=0).pixels[16, 16] > 245).all()


@pytest.mark.parametrize("uv", [CORNERS, CORNERS * (-1, 1), CORNERS[:, ::-1]])
def test_a_normal_map_and_authored_normals_shade_like_the_slope_they_stand_for(uv):
    along_u, along_v = np.linalg.inv([uv[1] - uv[0], uv[3] - uv[0]])
    normal = np.append(0.48 * along_u + 0.6 * along_v, 0.64)
    texel = np.rint((np.array([0.48, 0.6, 0.64]) + 1) * 127.5)
    mapped = cards(Material(row(WHITE), normal_map=row(texel)), uv=uv)
    authored = cards(Material(row(WHITE)), normals=np.tile(normal, (4, 1)))
    corners = np.column_stack([CORNERS, -(CORNERS @ normal[:2]) / normal[2]])
    sloped = fv.Mesh(corners, mapped.faces, [WHITE] * 4)
    expected = drawn(sloped).pixels[32, 32]
    assert np.allclose(drawn(mapped).pixels[32, 32], expected, atol=2)
    assert np.allclose(drawn(authored).pixels[32, 32], expected, atol=1)


def test_attention_goes_only_to_what_is_seen():
    mesh = cards(flat(RED, opacity=row(255, 0), cutoff=0.5), flat(BLUE))
    prediction = fv.model("uniform").predict(mesh, views=FRONT)
    # The left and right halves of the near card, and then of the far one.
    weights = np.array([(0.8, 0.1, 0.1), (0.2, 0.4, 0.4)] * 2)
    found = prediction.values_at(np.array([0, 0, 2, 2]), weights)
    assert found == pytest.approx([2, 0, 0, 2], abs=0.05)

    mesh = cards(flat(RED, is_two_sided=False), flat(BLUE, is_two_sided=False), flat(RED))
    mesh = fv.Mesh(
        mesh.vertices * (1, 1, -1),
        mesh.faces[:, ::-1],
        None,
        None,
        mesh.materials,
        [2, 2, 1, 1, 0, 0],
    )
    found = fv.model("uniform").predict(mesh, views=FRONT).map
    assert found[:4].all()
    assert not found[4:].any()


def test_the_best_view_is_not_from_behind_a_one_sided_face():
    card = cards(flat(RED, is_two_sided=False))
    turned = fv.Mesh(card.vertices, card.faces[:, ::-1], None, None, card.materials)
    assert fv.best_viewpoint(turned, np.ones(4))[0] == pytest.approx(180, abs=10)


def test_subdividing_keeps_the_look():
    cube = box()
    corners = cube.vertices[cube.faces].reshape(-1, 3)
    colours = np.random.default_rng(0).integers(256, size=(12, 3)).repeat(3, axis=0)
    mesh = fv.Mesh(
        corners, np.arange(36).reshape(-1, 3), colours, corners[:, :2], [Material(row(RED, WHITE))],
        normals=corners,
    )  # fmt: skip
    camera = fv.Camera.framing(mesh, 30, 20, width=96, height=96)
    before, after = (drawn(each, camera).pixels for each in (mesh, subdivide(mesh).mesh))
    assert np.abs(before - after.astype(int)).mean() < 0.5


def staged(*corners):
    """The owl, with a face or two of scenery at these multiples of its diagonal."""
    low, high = owl().bounds
    points = low + np.linalg.norm(high - low) * np.array(corners)
    return together(owl(), fv.Mesh(points, [(0, 1, 2), (0, 2, 3)][: len(corners) - 2]))


SPECK = (900, 0, 0), (900, 0.01, 0), (900, 0, 0.01)
GROUND = [(50 * x, -0.01, 50 * z) for x, z in [(-1, -1), (-1, 1), (1, 1), (1, -1)]]


@pytest.mark.parametrize("model", ["lee", "curvature", "centre"])
def test_a_far_speck_changes_no_prediction(model):
    found, clean = (fv.model(model).predict(mesh).map for mesh in (staged(*SPECK), owl()))
    np.testing.assert_allclose(found[:-3], clean, rtol=0.002, atol=0.002)
    assert fv.best_viewpoint(staged(*SPECK), found) == fv.best_viewpoint(owl(), clean)


def test_a_far_speck_changes_no_occlusion():
    found = fv.ambient_occlusion(staged(*SPECK))
    np.testing.assert_allclose(found, [*fv.ambient_occlusion(owl()), 1, 1, 1], atol=0.02)


def test_attention_is_on_the_subject_and_not_its_ground():
    mesh = staged(*GROUND)
    found = fv.model("uniform").predict(mesh, views="turntable").map
    assert found @ mesh.subject_areas > 0.97 * (found @ mesh.vertex_areas)
    alone = fv.model("uniform").predict(owl(), views="turntable").map
    assert np.corrcoef(found[:-4], alone)[0, 1] > 0.98


@pytest.mark.parametrize("field_deg", [0, 30])
def test_a_ground_is_drawn_all_around_the_subject(field_deg):
    mesh = staged(*GROUND)
    camera = fv.Camera.framing(mesh, 20, 25, field_deg=field_deg, width=96, height=96)
    view, alone = fv.render(mesh, camera), fv.render(owl(), camera)
    assert view.foreground.all()
    whole = alone.coverage == 1
    assert np.array_equal(view.pixels[whole], alone.pixels[whole])
    assert view.pixels[0, 0, 0] > 150
