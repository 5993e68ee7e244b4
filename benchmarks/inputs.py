"""Large inputs made from the real ones, in a scratch folder. Each is made once."""

import re
from functools import cache
from itertools import cycle, islice

import numpy as np
import PIL.Image
import polars as pl
import trimesh
from timing import data_folder

import foveate as fv

SCORED_PICTURES = 40


@cache
def enlarged(scratch, width, height):
    with PIL.Image.open(data_folder() / "osie-test/stimuli/1006.jpg") as picture:
        picture.resize((width, height)).save(path := scratch / f"{width}.jpg", quality=92)
    return path


@cache
def igea(scratch, suffix=".ply", subdivisions=0):
    """Each subdivision makes four times the faces, and scatters the vertices' order."""
    mesh = fv.read(data_folder() / "meshes/igea.ply")
    vertices, faces = mesh.vertices, mesh.faces
    for _ in range(subdivisions):
        vertices, faces = trimesh.remesh.subdivide(vertices, faces)
    path = scratch / f"igea-{subdivisions}{suffix}"
    trimesh.Trimesh(vertices, faces, process=False).export(path)
    return path


@cache
def weighted(scratch, path):
    """A mesh and its saliency as arrays, which any peer can load."""
    mesh, arrays = fv.read(path), scratch / f"{path.stem}.npz"
    weights = fv.model("lee").predict(mesh).map
    np.savez(arrays, vertices=mesh.vertices, faces=mesh.faces, weights=weights)
    return arrays


@cache
def long_asc(scratch, size_bytes=100_000_000):
    """A real binocular recording repeated, with its clock running on."""
    text = (data_folder() / "exports/eyelink/bino1000.asc").read_text()
    cut = text.rindex("\n", 0, text.index("TRIALID")) + 1
    pieces = re.split(r"\b(\d{7})\b", text[cut:])
    times = np.array(pieces[1::2], int)
    with (path := scratch / "long.asc").open("w") as file:
        file.write(text[:cut])
        while file.tell() < size_bytes:
            pieces[1::2] = map(str, times.tolist())
            file.write("".join(pieces))
            times += np.ptp(times) + 1
    return path


@cache
def gaze(scratch, samples):
    trials = pl.concat(map(pl.read_csv, sorted((data_folder() / "lund2013").glob("*.csv"))))
    x, y = (np.resize(trials[axis].to_numpy(), samples) for axis in "xy")
    np.save(path := scratch / f"gaze-{samples}.npy", [np.arange(samples) * 2, x, y])
    return path


@cache
def scored(scratch):
    """Densities on some of OSIE's pictures, the fixations there, and a few scanpaths."""
    study = fv.Study.open(data_folder() / "osie-test")
    study = study.subset(study.names[:SCORED_PICTURES])
    maps = np.array([fv.model("gbvs").predict(study.stimulus(name)).map for name in study.names])
    paths = [path for path in study.scanpaths(study.names[0]) if len(path) >= 6][:11]
    np.savez(
        path := scratch / "scored.npz",
        maps=0.9 * maps + np.float32(0.1 / maps[0].size),
        n=study.targets["stimulus"].rle_id().to_numpy().astype(int),
        x=study.targets["x"].to_numpy(),
        y=study.targets["y"].to_numpy(),
        paths=np.array([np.c_[path.points, path.duration_ms][:6] for path in paths]),
    )
    return path


def pictures(folder, count):
    """`count` files, each a hard link to one of a few hundred copies."""
    folder.mkdir(parents=True)
    sources = sorted((data_folder() / "osie-train/stimuli").iterdir())
    for n, source in enumerate(islice(cycle(sources), count)):
        path = folder / f"{n // len(sources)}-{source.name}"
        if n < len(sources):
            path.write_bytes(source.read_bytes())
        else:
            path.hardlink_to(folder / f"0-{source.name}")
    return folder


def study(folder, fixations):
    table = pl.read_csv(data_folder() / "osie-train/fixations.csv")
    table = table.sort("stimulus", maintain_order=True)
    copies = (
        table.with_columns(stimulus=f"{n}-" + pl.col("stimulus"))
        for n in range(fixations // len(table) + 1)
    )
    table = pl.concat(copies).head(fixations)
    pictures(folder / "stimuli", table["stimulus"].n_unique())
    table.write_csv(folder / "fixations.csv")
    (folder / "study.toml").write_text("[display]\npx_per_deg = 24\n")
    return folder
