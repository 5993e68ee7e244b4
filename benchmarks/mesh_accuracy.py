"""How right the mesh models and simplification are, against exact sums, real gaze and a peer."""

import argparse
import sys
from pathlib import Path

import fast_simplification
import numpy as np
from exact_lee import exact_lee
from timing import data_folder, print_table

import foveate as fv
from foveate.io.vertex_gaze import read_vertex_gaze
from foveate.metrics.surface_error import ErrorMeasure

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/surface"))
from ray_casting import occlusion_by_rays

Z_UP = "dinosaur", "isis"


def against_exact_sums():
    for name in "igea", "armadillo":
        mesh = fv.read(data_folder() / f"meshes/{name}.ply")
        exact = exact_lee(mesh.vertices, mesh.faces)
        yield name, f"{np.corrcoef(fv.model('lee').predict(mesh).map, exact)[0, 1]:.4f}"


def against_embree():
    for path in sorted(data_folder().glob("meshes/*.ply")):
        mesh = fv.read(path)
        ours, embree = fv.ambient_occlusion(mesh), occlusion_by_rays(mesh, 256)
        errors = np.abs(ours - embree).tolist()
        yield (
            path.stem,
            np.mean(errors),
            *np.quantile(errors, [0.99, 1]),
            np.corrcoef(ours, embree)[0, 1],
        )


def against_gaze():
    summary = fv.score(data_folder() / "sal3d", ["deep", "lee", "curvature"]).summary
    return summary.select("model", "cc", "cc_low", "cc_high").rows()


def fast(mesh, faces):
    arrays = mesh.vertices.copy(), mesh.faces.copy()
    return fv.Mesh(*fast_simplification.simplify(*arrays, target_count=faces))


def error_row(name, mesh, attention):
    faces = round(0.02 * len(mesh.faces))
    results = fv.simplify(mesh, faces, attention), fv.simplify(mesh, faces), fast(mesh, faces)
    weighted, plain, peer = map(ErrorMeasure(mesh, attention).of, results)
    counts = f"{len(results[0].faces)} ({len(results[2].faces)})"
    ratios = weighted.attended / peer.attended, weighted.overall / peer.overall
    return name, counts, *ratios, plain.overall / peer.overall


def predicted(model):
    for path in sorted(data_folder().glob("meshes/*.ply")):
        mesh = fv.read(path, up="z" if path.stem in Z_UP else "y")
        yield error_row(path.stem, mesh, model.predict(mesh).map)


def recorded():
    for path in sorted(data_folder().glob("sal3d/*.ply")):
        mesh = fv.read(path)
        yield error_row(path.stem, mesh, read_vertex_gaze(path.with_suffix(".gaze.npy"), mesh))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="lee")
    model = fv.model(parser.parse_args().model)
    print_table(["lee", "Correlation with the exact sums"], against_exact_sums())
    print_table(["Occlusion", "Mean error", "99%", "Largest", "Correlation"], against_embree())
    print_table(["SAL3D", "Correlation", "Low", "High"], against_gaze())
    columns = "Faces (peer's)", "Top tenth / peer", "Overall / peer", "Unweighted overall / peer"
    print_table([f"To 2%, weighted by {model.name}", *columns], predicted(model))
    print_table(["To 2%, weighted by recorded gaze", *columns], recorded())
