"""Writes power.npy: for each block of 4 samples, the sum of the squares of all filters' outputs."""

from pathlib import Path

import numpy as np

from launch_inputs import random_inputs

folder = Path(__file__).parent
inputs = random_inputs(folder)
signals = inputs["samples"].T / 32768
bands = np.array([[np.convolve(row, taps)[: len(row)] for row in signals] for taps in inputs["taps"]])
power = (bands**2).reshape(len(bands), len(signals), -1, 4).sum(axis=(0, 3))
np.save(folder / "power.npy", np.ascontiguousarray(power.T, dtype=np.float32))
