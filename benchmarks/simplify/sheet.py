"""An asset's contact sheet: a row for each share, and original | gltfpack | foveate per view."""

from pathlib import Path

import numpy as np
from measure import Result
from original import Original
from PIL import Image, ImageDraw
from renderer import SIZE


def save_sheet(path: Path, original: Original, shares: dict[float, dict[str, Result]]) -> None:
    # The second view is of an animation, where there is one.
    views = 0, -1 if "moment" in original.shots[-1] else 3
    columns = 1 + max(map(len, shares.values()))
    sheet = Image.new("RGB", (SIZE * columns * len(views), SIZE * len(shares)))
    pen = ImageDraw.Draw(sheet)
    for row, (percent, results) in enumerate(shares.items()):
        cells = {f"original: {original.triangles:,}": original.pictures}
        for name, (figures, pictures) in results.items():
            cells[f"{name} {percent:g}%: {figures['triangles']:,}"] = pictures
        for group, view in enumerate(views):
            for column, (label, pictures) in enumerate(cells.items(), group * columns):
                x, y = column * SIZE, row * SIZE
                sheet.paste(Image.fromarray(np.asarray(pictures[view])), (x, y))
                pen.text((x + 6, y + 4), label, font_size=20, stroke_width=2, stroke_fill="black")
    path.parent.mkdir(exist_ok=True)
    sheet.save(path, compress_level=1)
