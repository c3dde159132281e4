"""Puts the control bits of a listing into the cubin that it came from, so that a card can try them.

    patch_control.py ORIGINAL.cubin LISTING.fasm PATCHED.cubin

It needs nvdisasm, which says which bit marks which operand for reuse. `fiber import` of the result gives the
listing back.
"""

from __future__ import annotations

import re
import subprocess
import sys
from pathlib import Path

from assemble import INSTRUCTION_BYTES, REUSE_BITS, control_bits, sections

CONTROL_MASK = (1 << 125) - (1 << 105)


def reused(statement: str) -> set[int]:
    """The operands that are marked."""
    return {index for index, operand in enumerate(statement.split(",")) if ".reuse" in operand}


def with_bits(cubin: bytes, start: int, bits: list[int]) -> bytes:
    patched = bytearray(cubin)
    for index, control in enumerate(bits):
        place = slice(start + index * INSTRUCTION_BYTES, start + (index + 1) * INSTRUCTION_BYTES)
        word = int.from_bytes(cubin[place], "little") & ~CONTROL_MASK | control
        patched[place] = word.to_bytes(INSTRUCTION_BYTES, "little")
    return bytes(patched)


def operands_marked_by(bit: int, cubin: bytes, kernel: str, bits: list[int], scratch: Path) -> list[set[int]]:
    """Sets the bit in every instruction that nvdisasm does not refuse it for."""
    start, _ = sections(cubin)[f".text.{kernel}"]
    refused: set[int] = set()
    while True:
        tried = [old | (index not in refused) << bit for index, old in enumerate(bits)]
        scratch.write_bytes(with_bits(cubin, start, tried))
        result = subprocess.run(["nvdisasm", "-c", scratch], capture_output=True, text=True)
        if result.returncode == 0:
            code = result.stdout.partition(f"\n.text.{kernel}:")[2]
            return [reused(text) for text in re.findall(r"/\*[0-9a-f]{4,}\*/(.*);", code)]
        named = {int(at, 16) // INSTRUCTION_BYTES for at in re.findall(r"at address (0x\w+)", result.stderr)}
        if named <= refused:
            raise SystemExit(f"error: the control bits of {kernel} cannot be encoded\n{result.stderr}")
        refused |= named


def patch(cubin: bytes, kernel: str, statements: list[list[str]], scratch: Path) -> bytes:
    start, size = sections(cubin)[f".text.{kernel}"]
    if size != len(statements) * INSTRUCTION_BYTES:
        raise SystemExit(f"error: the cubin and the listing differ in the length of {kernel}")
    bits = [control_bits(control) for _, control in statements]
    marked = {bit: operands_marked_by(bit, cubin, kernel, bits, scratch) for bit in REUSE_BITS.values()}
    for index, (text, _) in enumerate(statements):
        for operand in reused(text):
            bit = next((bit for bit in marked if operand in marked[bit][index]), None)
            if bit is None:
                raise SystemExit(f"error: no bit marks operand {operand} of '{text.strip()}'")
            bits[index] |= 1 << bit
    return with_bits(cubin, start, bits)


def main(original: Path, listing: Path, patched: Path) -> None:
    cubin = original.read_bytes()
    for kernel, body in re.findall(r"(?ms)^\.kernel (\S+)(.*?)^\.end", listing.read_text()):
        cubin = patch(cubin, kernel, [line.split(";") for line in body.splitlines() if ";" in line], patched)
    patched.write_bytes(cubin)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
