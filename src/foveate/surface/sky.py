"""Only for report/mesh_viewer.py, which should import this from `topology`."""

from foveate.surface.topology import merge_vertices as merge_vertices
