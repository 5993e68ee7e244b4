"""Drawing on a matplotlib Axes.

Every function draws in the stimulus's pixels, with y down, and returns the Axes. So they can be
layered: pass one's result as the next one's `ax`. With no `ax`, a new figure is made.
"""

from foveate.plot.axes import areas, heat_map, mesh, overlay, scanpaths

__all__ = ["areas", "heat_map", "mesh", "overlay", "scanpaths"]
