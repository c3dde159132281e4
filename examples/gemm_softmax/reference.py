"""Writes p.npy, for the tutorial's steps: the softmax of the scaled product, in f64, rounded to f16."""

from pathlib import Path

import numpy as np

from launch_inputs import random_inputs

HERE = Path(__file__).parent

inputs = random_inputs(HERE)
scores = inputs["q"].astype(np.float64) @ inputs["k"].astype(np.float64).T / 8
weights = np.exp(scores - scores.max(axis=1, keepdims=True))
np.save(HERE / "p.npy", (weights / weights.sum(axis=1, keepdims=True)).astype(np.float16))
