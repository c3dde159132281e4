"""Writes y.npy: the product in f64."""

from pathlib import Path

import numpy as np
from launch_inputs import random_inputs

HERE = Path(__file__).parent

inputs = random_inputs(HERE)
np.save(HERE / "y.npy", (inputs["x"].astype(np.float64) @ inputs["w"].astype(np.float64)).astype(np.float32))
