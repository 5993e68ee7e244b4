"""foveate's simplifier beside gltfpack at equal triangle counts, drawn by three.js."""

import argparse
import sys
import time
import traceback
from fnmatch import fnmatch
from pathlib import Path

from assets import find_assets
from measure import measure, peer, side_by_side
from original import Original, prepare
from sheet import save_sheet
from tables import print_header, print_row, print_summary, save_csv
from whole import faults_of_whole

import foveate as fv


def read_options():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("further", nargs="*", type=Path, help="files or folders, beside those of FOVEATE_DATA")
    add("--out", type=Path, default=Path("results/simplify"), help="holds results and the cache")
    add("--only", nargs="+", default=["*"], metavar="NAME", help="names, or patterns: 'sal3d-*'")
    add("--shares", nargs="*", default=[50, 25, 10], type=percentage, metavar="PERCENT")
    add("--whole", action="store_true", help="also check that 100%% changes nothing")
    add("--peer-only", action="store_true", help="fill the cache, without simplifying by foveate")
    add("--peer-flags", default=[], type=str.split, help="more for gltfpack: --peer-flags=-sv")
    return parser.parse_args()


def percentage(text: str) -> float:
    value = float(text.removesuffix("%"))
    if not 1 <= value <= 100:
        raise argparse.ArgumentTypeError("a share is a percentage from 1 to 100, such as 25")
    return value


def simplify(original: Original, faces: float, percent: float) -> tuple[Path, float]:
    out = original.folder / f"foveate-{percent:g}.glb"
    out.unlink(missing_ok=True)
    start = time.perf_counter()
    fv.simplify_file(original.path, faces, gaze=original.gaze, out=out, max_error="100%")
    return out, time.perf_counter() - start


def failure(error: Exception) -> str:
    traceback.print_exception(error, limit=-3)
    return f"{type(error).__name__}: {error}".splitlines()[0]


def compare_shares(original: Original, options) -> list[dict]:
    rows, shares = [], {}
    for percent in options.shares:
        row, results = {"asset": original.folder.name, "share": percent}, {}
        row["original_triangles"] = original.triangles
        # One failure should not cost the rest of a long run.
        try:
            results["gltfpack"] = theirs = peer(original, percent, options.peer_flags)
            row |= side_by_side({}, theirs.figures)
            if not options.peer_only and theirs.figures["triangles"]:
                path, seconds = simplify(original, theirs.figures["triangles"], percent)
                results["foveate"] = ours = measure(original, path)
                row |= side_by_side(ours.figures | {"seconds": seconds}, theirs.figures)
        except Exception as error:
            row["failure"] = failure(error)
        print_row(row)
        rows.append(row)
        shares[percent] = results
    if shares:
        save_sheet(options.out / "sheets" / f"{original.folder.name}.png", original, shares)
    return rows


def main() -> None:
    options = read_options()
    assets = find_assets(options.further)
    if not assets:
        sys.exit("Set FOVEATE_DATA to the data folder, or name some files.")
    names = [asset.name for asset in assets]
    for pattern in options.only:
        if not any(fnmatch(name, pattern) for name in names):
            sys.exit(f"No asset is called {pattern}. There are: {', '.join(names)}.")
    rows, whole = [], {}
    print_header()
    for asset in assets:
        if not any(fnmatch(asset.name, pattern) for pattern in options.only):
            continue
        try:
            original = prepare(asset, options.out)
        except Exception as error:
            rows.append({"asset": asset.name, "share": 100, "failure": failure(error)})
            print_row(rows[-1])
            continue
        rows += compare_shares(original, options)
        if options.whole and not options.peer_only:
            try:
                whole[asset.name] = faults_of_whole(original, simplify(original, 1.0, 100)[0])
            except Exception as error:
                whole[asset.name] = [failure(error)]
        if rows:
            save_csv(options.out / "results.csv", rows)
    print_summary(rows, whole)
    sys.exit(any("failure" in row for row in rows))


if __name__ == "__main__":
    main()
