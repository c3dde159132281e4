"""Writes c.npy: the product in f64, rounded to f16."""

from pathlib import Path

import numpy as np

from launch_inputs import random_inputs

HERE = Path(__file__).parent

inputs = random_inputs(HERE)
product = inputs["a"].astype(np.float64) @ inputs["b"].astype(np.float64).T
np.save(HERE / "c.npy", product.astype(np.float16))
