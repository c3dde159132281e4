"""Writes the sorted table, and the results of searching it with NumPy."""

from pathlib import Path

import numpy as np

from launch_inputs import random_inputs

HERE = Path(__file__).parent

keys = random_inputs(HERE)["keys"]
table = np.arange(256) ** 2 // 17 + np.arange(256)
np.save(HERE / "table.npy", table.astype(np.int32))
np.save(HERE / "places.npy", (np.searchsorted(table, keys, side="right") - 1).astype(np.uint32))
np.save(HERE / "found.npy", np.array([np.isin(keys, table).sum()], dtype=np.uint32))
