"""Every command, on small and large inputs: its first run after installing, and later ones."""

import shutil

import inputs
from timing import Row, Timing, as_if_just_installed, commands_at_once, data_folder

from foveate.samples import SAMPLES

# A command that takes longer than this is run twice, and any other three times.
LONG_S = 10


def calls(scratch):
    data, out = data_folder(), ("--out", scratch / "out")
    photograph, igea = data / "osie-test/stimuli/1006.jpg", data / "meshes/igea.ply"
    export, study = data / "exports/eyelink/freeview", data / "osie-test"
    commands_at_once(["init", export, "--out", lab := scratch / "lab"])
    low, fitted = (("--out", scratch / "out" / name) for name in ("low.glb", "fitted.safetensors"))
    large_mesh, kubota = inputs.igea(scratch, subdivisions=2), ("--model", "kubota")
    return {
        "`--help`": ["--help"],
        "`demo`": ["demo", *out],
        "`predict`, 800×600": ["predict", photograph, *out],
        "`predict --model gbvs`, 800×600": ["predict", photograph, "--model", "gbvs", *out],
        "`predict`, 50 megapixels": ["predict", inputs.enlarged(scratch, 8688, 5792), *out],
        "`predict`, Igea": ["predict", igea, *out],
        "`predict`, 2.1 million vertices": ["predict", large_mesh, *out],
        "`render`, ten views of the owl": ["render", SAMPLES / "statue.ply", *out],
        "`simplify`, Igea to 5,000 faces": ["simplify", igea, "--faces", 5000, *low],
        "`record --plan`": ["record", study, "--subject", "s01", "--plan"],
        "`init`, an EyeLink folder": ["init", export, *out],
        "`fixations`, one ASC file": ["fixations", data / "exports/eyelink/mono1000.asc", *out],
        "`score`, that EyeLink folder": ["score", lab, *out],
        "`score`, 100 photographs": ["score", study, *out],
        "`score --model gbvs`, the same": ["score", study, "--model", "gbvs", *out],
        "`fit --model kubota`, 400 photographs, with Figure 3": [
            "fit", data / "osie-train", *kubota, *fitted,
        ],
    }  # fmt: skip


def rows(scratch):
    def run(call):
        shutil.rmtree(scratch / "out", ignore_errors=True)
        return commands_at_once(call)

    for label, call in calls(scratch).items():
        with as_if_just_installed():
            first_s, _ = run(call)
            later = min(run(call) for _ in range(1 if first_s > LONG_S else 2))
        yield Row(label, Timing(first_s, *later))
