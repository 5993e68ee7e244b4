"""The printed table, the summary against each target, and the CSV."""

import csv
from pathlib import Path
from statistics import fmean, geometric_mean

SHOWN = "p99", "mean", "largest", "picture", "attended", "top_tenth", "animated"


def print_header() -> None:
    names = "asset", "share", "triangles", "seconds", *SHOWN, "new codes"
    print("Errors are gltfpack's, then × foveate's ratio to it. Pairs are gltfpack / foveate.\n")
    print("| " + " | ".join(names) + " |\n|" + " --- |" * len(names))


def print_row(row: dict) -> None:
    def pair(name, form):
        keys = f"gltfpack_{name}", f"foveate_{name}"
        return " / ".join(format(row[key], form) or "none" for key in keys if key in row)

    def error(name):
        value, ratio = row.get(f"gltfpack_{name}"), row.get(f"ratio_{name}")
        return ("" if value is None else f"{value:.3g}") + (f" ×{ratio:.2f}" if ratio else "")

    cells = row["asset"], f"{row['share']:g}%", pair("triangles", "d"), pair("seconds", ".1f")
    last = row.get("failure") or pair("new_codes", "s")
    print("| " + " | ".join([*cells, *map(error, SHOWN), last]) + " |", flush=True)


def print_summary(rows: list[dict], whole: dict[str, list[str]]) -> None:
    def report(target, missed):
        print(f"- {target}: " + (f"missed on {', '.join(missed)}" if missed else "met"))

    def label(row):
        return f"{row['asset']} {row['share']:g}%"

    print()
    if failed := [label(row) for row in rows if "failure" in row]:
        print(f"- Failed, and left out below: {', '.join(failed)}")
    if empty := [label(row) for row in rows if row.get("gltfpack_triangles") == 0]:
        print(f"- gltfpack left no triangle, so these are left out: {', '.join(empty)}")
    if done := [row for row in rows if "ratio_p99" in row]:
        for name in "p99", "subject_p99", "picture", "attended", "top_tenth", "animated":
            if ratios := [row[f"ratio_{name}"] for row in done if f"ratio_{name}" in row]:
                means = f"mean {fmean(ratios):.2f}, geometric {geometric_mean(ratios):.2f}"
                print(f"- Ratio of {name}: {means}, worst {max(ratios):.2f}, of {len(ratios)}")
        print()
        over = [row for row in done if row["foveate_triangles"] > row["gltfpack_triangles"]]
        report("No more triangles than gltfpack", [label(row) for row in over])
        for name in "p99", "picture":
            key = f"ratio_{name}"
            worse = [f"{label(row)} (×{row[key]:.2f})" for row in done if row[key] > 1]
            report(f"No worse {name} on any asset", worse)
        for name in "attended", "top_tenth":
            mean = fmean(row[f"ratio_{name}"] for row in done)
            report(f"Half of gltfpack's {name}", [f"average (×{mean:.2f})"] * (mean > 0.5))
        invalid = [label(row) for row in done if row["foveate_new_codes"]]
        report("No new error or warning of the validator", invalid)
    if whole:
        changed = [f"{name} ({'; '.join(faults)})" for name, faults in whole.items() if faults]
        report("The same at 100%", changed)


def save_csv(path: Path, rows: list[dict]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(name for row in rows for name in row)))
        writer.writeheader()
        writer.writerows(rows)
