"""Writes means.npy: the mean of the table's rows that each bag names, or zeros if it names none."""

from pathlib import Path

import numpy as np

from launch_inputs import random_inputs

folder = Path(__file__).parent
inputs = random_inputs(folder)
table = inputs["table"].astype(np.float64)
bags = [ids[:length][ids[:length] >= 0] for ids, length in zip(inputs["ids"], inputs["lengths"])]
means = [table[bag].sum(axis=0) / max(len(bag), 1) for bag in bags]
np.save(folder / "means.npy", np.array(means, dtype=np.float32))
