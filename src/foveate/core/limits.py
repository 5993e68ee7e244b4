"""The largest inputs accepted. Each is set above real use and checked before the work starts."""

MAX_PIXELS = 250_000_000
MAX_VERTICES = 20_000_000
"""Or three for each face if that is more, since an STL file shares none."""
MAX_FACES = 40_000_000
MAX_ROWS = 100_000_000
MAX_TEXT_BYTES = 8 * 2**30
"""Of a table or recording, once decompressed."""
MAX_INFLATION = 100
"""How many times its gzip file's size text may be, past its first 32 MiB. Real gaze reaches 10."""

LATEST_FIRST_START_MS = 10_000
"""Where a typical viewing's first fixation starts later, times do not count from its start."""
