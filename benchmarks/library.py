"""Each feature through the library, in a process of its own, beside its peers."""

import inputs
import jobs
import peers
from timing import Row, Timing, as_if_just_installed, data_folder, in_new_process


def row(label, ours, *beside, repeats=5, each=1):
    """`ours` is a job and its arguments; so is each of `beside`, after its name.

    The first run is of the whole job, and later times are for one of its `each` parts.
    """
    with as_if_just_installed():
        first_s, later_s, peak_mb = in_new_process(*ours, repeats=repeats)[0]
    theirs = [
        # Where a call takes seconds, warming up changes nothing.
        (name, in_new_process(*job, repeats=repeats * (repeats > 1))[0].later_s / each)
        for name, *job in beside
    ]
    return Row(label, Timing(first_s, later_s / each, peak_mb), theirs)


def pictures(scratch):
    data = data_folder()
    small, medium, crowds = (
        sorted((data / name / "stimuli").iterdir())[-10:]
        for name in ("scenes", "osie-test", "eyecrowd")
    )
    large = [inputs.enlarged(scratch, 8688, 5792)]
    torch = (
        ("torch, DINOv2-small alone at 336×252", peers.torch_transformer, 10, 336, 252, 12),
        ("ten blocks at 504×378", peers.torch_transformer, 10, 504, 378, 10),
    )
    label = "`{}`, per picture in a batch of ten, {}"
    yield row(label.format("deep", "768×576"), (jobs.batch, "deep", crowds), *torch, each=10)
    yield row(label.format("deep-fast", "768×576"), (jobs.batch, "deep-fast", crowds), each=10)
    yield row("`deep`, 50 megapixels", (jobs.maps, "deep", large), repeats=3)
    for name, size, paths in (
        ("gbvs", "256×256", small),
        ("gbvs", "800×600", medium),
        ("gbvs", "50 megapixels", large),
        ("itti", "800×600", medium),
        ("kubota", "800×600", medium),
    ):
        decoding = "Pillow's decoding alone", peers.pillow_decoding, paths
        yield row(f"`{name}`, {size}", (jobs.maps, name, paths), decoding, each=len(paths))
    for name in "deep", "kubota":
        yield row(f"`given()` of `{name}`, 800×600", (jobs.given, name, medium[0]), repeats=200)
    yield row("`sample()` of `deep`, 120 fixations", (jobs.sample, "deep", medium[0]))


def meshes(scratch):
    igea, large = data_folder() / "meshes/igea.ply", inputs.igea(scratch, subdivisions=2)
    for name, path in (
        ("Igea (134,000 vertices) as PLY", igea),
        ("Igea as OBJ", inputs.igea(scratch, ".obj")),
        ("2.1 million vertices as PLY", large),
    ):
        yield row(f"Reading {name}", (jobs.reading, path), ("trimesh", peers.trimesh_reading, path))
    arrays, large_arrays = (inputs.weighted(scratch, path) for path in (igea, large))
    exact = "the exact sums in scipy", jobs.scipy_lee, arrays
    yield row("`lee`, Igea", (jobs.on_mesh, "lee", arrays), exact, repeats=1)
    yield row("`lee`, 2.1 million vertices", (jobs.on_mesh, "lee", large_arrays), repeats=3)
    yield row("`deep`, Igea", (jobs.on_mesh, "deep", arrays), repeats=3)
    yield row("Ten views of Igea at 1280×1024", (jobs.rendering, igea), repeats=3)
    yield row("Ambient occlusion, Igea", (jobs.occlusion, igea), repeats=3)
    unweighted = "fast-simplification, which has no weights", peers.fast_simplification
    yield row(
        "Simplifying Igea to 5,000 faces",
        (jobs.simplifying, arrays, 5000),
        ("pymeshlab", peers.meshlab, arrays, 5000),
        (*unweighted, arrays, 5000),
        repeats=3,
    )
    job = large_arrays, 86_000
    label = "Simplifying 2.1 million vertices to 2%"
    yield row(label, (jobs.simplifying, *job), (*unweighted, *job), repeats=1)


def gaze(scratch):
    data, eyelink = data_folder(), data_folder() / "exports/eyelink"
    mne, eyelinkio = ("MNE", peers.mne_reading), ("eyelinkio", peers.eyelinkio_reading)
    for name, path, peer, repeats in (
        ("ASC, 1.6 MB", eyelink / "monoRemote500_first2.asc", mne, 5),
        ("ASC, 100 MB", inputs.long_asc(scratch), mne, 1),
        ("EDF, 0.6 MB", eyelink / "freeview/freeview.edf", eyelinkio, 5),
    ):
        yield row(f"Reading {name}", (jobs.recording, path), (*peer, path), repeats=repeats)
    for samples, repeats in (5000, 99), (1_000_000, 9):
        path = inputs.gaze(scratch, samples)
        ivt = "pymovements' I-VT, given velocities", peers.pymovements_ivt, path
        label = f"Detecting fixations in {samples:,} samples"
        yield row(label, (jobs.detecting, path), ivt, repeats=repeats)
    arrays, per_picture = inputs.scored(scratch), {"each": inputs.SCORED_PICTURES, "repeats": 3}
    pysaliency = "pysaliency, the seven that it has", peers.pysaliency_metrics, arrays
    for label, job in (
        ("All metrics, per 800×600 picture of 40", jobs.metrics),
        ("The same with decoding, references and intervals", jobs.scoring),
    ):
        yield row(label, (job, data / "osie-test", arrays), pysaliency, **per_picture)
    multimatch = "multimatch_gaze", peers.multimatch, arrays
    yield row("MultiMatch, per pair", (jobs.multimatch, arrays), multimatch, repeats=50, each=10)
    for name in "kubota", "deep":
        job = jobs.fitting, name, data / "osie-test"
        yield row(f"Fitting `{name}` to 100 photographs", job, repeats=1)
