"""Time every feature, and with --write put the table in docs/speed.md. It needs Linux."""

import argparse
import os
import re
import tempfile
from pathlib import Path

import commands
import library
import page
import scale
from timing import data_folder, peers_python

from foveate.models.deep.backbone import FILE, checkpoint, named_checkpoint

PARTS = {
    "pictures": ("Library: pictures", library.pictures),
    "meshes": ("Library: meshes", library.meshes),
    "gaze": ("Library: gaze", library.gaze),
    "commands": ("Command line", commands.rows),
    "page": ("The page", page.rows),
    "scale": ("Large jobs, on the command line", scale.rows),
}
HEADER = "| Job | First run | Later | Peak MB | Beside it, and its time over foveate's |"
MANUAL = Path(__file__).parents[1] / "docs/speed.md"


def rounded(value):
    return f"{value:.0f}" if value >= 9.95 else f"{value:#.2g}"


def duration(time_s):
    if time_s is None:
        return ""
    return f"{rounded(time_s)} s" if time_s >= 0.995 else f"{rounded(1000 * time_s)} ms"


def lines(parts, scratch):
    yield from (HEADER, "|" + " --- |" * 5)
    for title, rows in map(PARTS.get, parts):
        yield f"| **{title}** | | | | |"
        for job, (first_s, later_s, peak_mb), beside in rows(scratch):
            peers = (f"{name}: {duration(s)}, {rounded(s / later_s)}×" for name, s in beside)
            peak = f"{peak_mb:,.0f}" if peak_mb else ""
            cells = job, duration(first_s), duration(later_s), peak, "; ".join(peers)
            yield f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    chosen = parser.add_mutually_exclusive_group()
    chosen.add_argument("--only", choices=PARTS, nargs="+", default=list(PARTS))
    chosen.add_argument("--write", action="store_true")
    arguments, table = parser.parse_args(), []
    data_folder(), peers_python()
    # Without stored bytecode, every start would also compile the Python of every library.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, FILE).write_bytes(checkpoint(named_checkpoint(None)))
        os.environ["FOVEATE_BACKBONE"] = scratch
        for line in lines(arguments.only, Path(scratch)):
            print(line, flush=True)
            table.append(f"{line}\n")
    if arguments.write:
        manual = re.sub(r"(?m)(^\|.*\n)+", lambda _: "".join(table), MANUAL.read_text(), count=1)
        MANUAL.write_text(manual)


if __name__ == "__main__":
    main()
