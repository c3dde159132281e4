"""Writes c.npy: the product in f64, from A and W in plain row-major order."""

from pathlib import Path

import numpy as np
from launch_inputs import random_inputs

HERE = Path(__file__).parent

inputs = random_inputs(HERE)
steps = len(inputs["a"])
# step, group of rows, half of the step, row, k
a = np.einsum("sghrk->grshk", inputs["a"].astype(np.float64)).reshape(128, 16 * steps)
# step, 32 columns, a lane's column and its pair of k, 8 columns, half of the step, k within the pair
fragments = inputs["w"].astype(np.float64).reshape(steps, 4, 8, 4, 4, 2, 2) - 128
w = np.einsum("sjcpghk->shpkjgc", fragments).reshape(16 * steps, 128)
np.save(HERE / "c.npy", (a @ w).astype(np.float32))
