"""Passes a strided NumPy array through Sinter and back by DLPack. Usage: numpy_exchange.py LIBRARY"""

import ctypes
import sys
import weakref

try:
    import numpy as np
except ImportError:
    print(f"Skipped: {sys.executable} has no NumPy")
    sys.exit(77)


def bind(function, result, *arguments):
    function.restype, function.argtypes = result, arguments
    return function


api = ctypes.pythonapi
capsule_pointer = bind(api.PyCapsule_GetPointer, ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
rename_capsule = bind(api.PyCapsule_SetName, ctypes.c_int, ctypes.py_object, ctypes.c_char_p)
new_capsule = bind(api.PyCapsule_New, ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)
double_and_transpose = bind(ctypes.PyDLL(sys.argv[1]).double_and_transpose, ctypes.c_void_p, ctypes.c_void_p)

# A capsule keeps only the address of its name.
UNUSED, USED = b"dltensor", b"used_dltensor"


class ThroughSinter:
    def __init__(self, array):
        capsule = array.__dlpack__()
        self.managed = double_and_transpose(capsule_pointer(capsule, UNUSED))
        rename_capsule(capsule, USED)

    def __dlpack__(self, **_):
        return new_capsule(self.managed, UNUSED, None)

    def __dlpack_device__(self):
        return 1, 0


array = np.arange(24, dtype=np.float32).reshape(4, 6).copy()
window = np.s_[::-2, 1:5]
expected = array.copy()
expected[window] *= 2

result = np.from_dlpack(ThroughSinter(array[window]))
np.testing.assert_array_equal(array, expected)
np.testing.assert_array_equal(result, expected[window].T)
assert np.shares_memory(result, array)

alive = weakref.ref(array)
del array
assert alive() is not None, "NumPy's memory was released while in use"
del result
assert alive() is None, "NumPy's memory was never released"
