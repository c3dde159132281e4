"""Writes c.npy: the product of A, which is stored transposed, and B."""

import tomllib
from pathlib import Path

import numpy as np

from launch_inputs import random_buffer

folder = Path(__file__).parent
buffers = tomllib.loads((folder / "problem.toml").read_text())["buffers"]
a, b = (random_buffer(buffers[name]).astype(np.float64) for name in "ab")
np.save(folder / "c.npy", (a.T @ b).astype(np.float32))
