"""Writes w4a16_y.npy, the expected output of both W4A16 workloads, from their launch files' inputs.

It shares no code with the kernels or the model: weights are rounded to f16 as W4A16 defines them, and the
product is taken in f64. Run it with Python 3.11 and NumPy.
"""

import tomllib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

HERE = Path(__file__).parent
DTYPES = {"f16": np.float16, "u32": np.uint32, "u8": np.uint8}


def random_buffer(buffer: dict[str, Any]) -> NDArray[Any]:
    """The values of a launch file's `random`: SplitMix64, as docs/launch-files.md defines it."""
    seed, low, high = (buffer["random"][key] for key in ("seed", "lo", "hi"))
    count = int(np.prod(buffer["shape"]))
    z = np.uint64(seed) + np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    z ^= z >> np.uint64(31)
    if buffer["dtype"] == "f16":
        values = (low + (high - low) * (z >> np.uint64(40)).astype(np.float64) / 2**24).astype(np.float32)
    else:
        values = np.uint64(low) + (z >> np.uint64(32)) % np.uint64(high - low)
    return np.asarray(values.astype(DTYPES[buffer["dtype"]]).reshape(buffer["shape"]))


def unpack_weights(packed: NDArray[np.uint32]) -> NDArray[Any]:
    """From [group][tile][lane][word] to q[group][k][column of Y]. w4a16.cuh describes the layout."""
    nibbles = (packed[..., None] >> (4 * np.arange(8, dtype=np.uint32))) & 15
    # Axes: group, block, j, c / 2, c % 2, lane % 4, word, h, i.
    split = nibbles.reshape(len(packed), -1, 4, 4, 2, 4, 4, 2, 4)
    return split.transpose(0, 6, 8, 5, 7, 1, 3, 2, 4).reshape(len(packed), 128, -1)


def unpack_columns(packed: NDArray[Any]) -> NDArray[np.float64]:
    """From [group][block][c][j] to [group][1][column of Y]."""
    split = packed.reshape(len(packed), -1, 4, 2, 4)
    return split.transpose(0, 1, 2, 4, 3).reshape(len(packed), 1, -1).astype(np.float64)


def main() -> None:
    buffers = tomllib.loads((HERE.parent / "w4a16-a100" / "launch.toml").read_text())["buffers"]
    x, weights, scales, zeros = (random_buffer(buffers[name]) for name in ("x", "weights", "scales", "zeros"))
    w = ((unpack_weights(weights) - unpack_columns(zeros)) * unpack_columns(scales)).astype(np.float16)
    y = x.astype(np.float64) @ w.reshape(x.shape[1], -1).astype(np.float64)
    np.save(HERE / "w4a16_y.npy", y.astype(np.float16))


if __name__ == "__main__":
    main()
