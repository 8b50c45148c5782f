"""Writes tests/io/files with NumPy, so that load_npy is tested on what NumPy really produces."""

from pathlib import Path

import numpy as np

folder = Path(__file__).parent / "files"
folder.mkdir(exist_ok=True)
counting = np.arange(24).reshape(2, 3, 4)
floats = counting.astype("<f4")

for name in ["int8", "uint8", "int16", "uint16", "int32", "int64", "float16", "float32", "float64"]:
    np.save(folder / name, counting.astype(name))
np.save(folder / "bool", counting % 3 == 0)
np.save(folder / "bool_from_bytes", np.where(counting % 3 == 0, 200, 0).astype("u1").view(bool))
np.save(folder / "bfloat16", (floats.view("<u4") >> 16).astype("<u2").view("V2"))

for major in [2, 3]:
    with open(folder / f"version_{major}.npy", "wb") as file:
        np.lib.format.write_array(file, floats, version=(major, 0))
np.save(folder / "fortran", np.asfortranarray(floats))
np.save(folder / "big_endian", counting.astype(">f4"))
np.save(folder / "big_endian_fortran_int64", np.asfortranarray(counting.astype(">i8")))
np.save(folder / "big_endian_float16", counting.astype(">f2"))
np.save(folder / "rank_0", np.float32(2.5))
np.save(folder / "rank_1", floats.ravel())
np.save(folder / "empty", np.zeros((3, 0, 2), "<f4"))
with open(folder / "two_arrays.npy", "wb") as file:
    np.save(file, floats)
    np.save(file, -floats)

np.save(folder / "rank_13", np.zeros([1] * 13, "<f4"))
np.save(folder / "uint32", counting.astype("<u4"))
np.save(folder / "complex64", counting.astype("<c8"))
np.save(folder / "strings", np.array(["one", "two"]))
np.save(folder / "objects", np.array([None], dtype=object))
np.save(folder / "structured", np.zeros(2, [("x", "<f4"), ("y", "<f4")]))
np.savez(folder / "archive", x=floats)
