"""Makes gdb show a Sinter tensor or view as its type, shape, device and first values.

Load it with `source sinter_gdb.py`. It only reads memory and never calls into the program, so it works on core files.
"""

from __future__ import annotations

import math
import re
import struct
from dataclasses import dataclass

import gdb
import gdb.printing

SHOWN_VALUES = 8
MAX_ELEMENTS = 1 << 40
TYPE_PATTERN = re.compile(r"sinter::(?:\w+::)?(Tensor|View)<(.*)>")

# For each enumerator of `detail::Type`: the C++ name, and the format for `struct`.
ELEMENTS = {
    "boolean": ("bool", "?"),
    "i8": ("int8_t", "b"),
    "u8": ("uint8_t", "B"),
    "i16": ("int16_t", "h"),
    "u16": ("uint16_t", "H"),
    "i32": ("int32_t", "i"),
    "i64": ("int64_t", "q"),
    "f16": ("float16", "e"),
    "bf16": ("bfloat16", "H"),
    "f32": ("float", "f"),
    "f64": ("double", "d"),
}


class InvalidError(Exception):
    """The bytes are not those of a live tensor."""


def require(holds: bool) -> None:
    if not holds:
        raise InvalidError


def enumerator(value: gdb.Value) -> str:
    return str(value).rpartition("::")[2]


def member(pointer: gdb.Value, name: str) -> gdb.Value:
    """`pointer->name`. gdb's own way looks up the dynamic type, and warns each time that it has no symbol for it."""
    field = pointer.type.strip_typedefs().target().strip_typedefs()[name]
    assert field.type is not None and field.bitpos is not None
    return gdb.Value(int(pointer) + field.bitpos // 8).cast(field.type.pointer()).dereference()


def as_derived(pointer: gdb.Value, name: str) -> gdb.Value:
    """`pointer` to a class of `sinter::detail`, as one to the class `name` there, which has it as its first base."""
    namespace = str(pointer.type.strip_typedefs().target().strip_typedefs().tag).rpartition("::")[0]
    return gdb.Value(int(pointer)).cast(gdb.lookup_type(f"{namespace}::{name}").pointer())


def index_list(value: gdb.Value) -> list[int]:
    """The entries of a Shape or of Strides."""
    index = gdb.lookup_type("long long")
    size, entries = int(value["size_"]), value["values_"]
    require(0 <= size <= entries.type.sizeof // index.sizeof)
    first = entries.address.cast(index.pointer())
    return [int(first[position]) for position in range(size)]


@dataclass
class Window:
    """A `detail::Window`, checked so far that reading its first values takes a bounded time."""

    element: str
    shape: list[int]
    strides: list[int]
    offset: int
    source: gdb.Value

    @staticmethod
    def read(window: gdb.Value) -> Window:
        shape, strides = index_list(member(window, "shape")), index_list(member(window, "strides"))
        element = enumerator(member(window, "type"))
        require(element in ELEMENTS and len(shape) == len(strides) and min(shape, default=0) >= 0)
        require(math.prod(shape) == int(member(window, "size")) <= MAX_ELEMENTS)
        source = member(window, "source")["object_"]
        require(enumerator(member(source, "kind")) == "storage")
        return Window(element, shape, strides, int(member(window, "offset")), source)

    def device(self) -> str:
        """Such as "cpu" or "opencl", with the device's name where there is debug information for its back end."""
        backend = member(self.source, "backend")
        kind = enumerator(member(backend, "kind_"))
        require(kind.isidentifier())
        try:
            name = member(as_derived(backend, "gpu::Runtime"), "target")["name"]["_M_dataplus"]["_M_p"].string()
        except (gdb.error, KeyError, UnicodeError):
            return kind
        return f'{kind} "{name}"'

    def value_at(self, position: int) -> str:
        offset = self.offset
        for extent, stride in zip(self.shape[::-1], self.strides[::-1], strict=True):
            position, index = divmod(position, extent)
            offset += index * stride
        code = ELEMENTS[self.element][1]
        size = struct.calcsize(code)
        storage = as_derived(self.source, "Storage")
        require(0 <= offset * size <= int(member(storage, "bytes")) - size)
        raw = bytes(gdb.selected_inferior().read_memory(int(member(storage, "origin")) + offset * size, size))
        # A bfloat16 is the upper half of a float.
        (value,) = struct.unpack("<f", b"\0\0" + raw) if self.element == "bf16" else struct.unpack("<" + code, raw)
        if isinstance(value, float):
            return repr(value).removesuffix(".0") if self.element == "f64" else f"{value:.7g}"
        return str(value).lower()

    def describe(self, with_strides: bool) -> str:
        text = f"shape {self.shape}" + (f", strides {self.strides}" if with_strides else "")
        if not member(self.source, "has_data"):
            return f"{text}, with no data (from validate)"
        device = self.device()
        if device != "cpu":
            return f"{text}, on {device} = <in device memory; print a copy made with .to(Device::cpu())>"
        count = math.prod(self.shape)
        values = [self.value_at(position) for position in range(min(count, SHOWN_VALUES))]
        return f"{text}, on cpu = {{{', '.join(values + ['...'] * (count > SHOWN_VALUES))}}}"


class TensorPrinter:
    """`kind` is "Tensor" or "View"."""

    def __init__(self, value: gdb.Value, kind: str, is_const: bool) -> None:
        self._value = value
        self._kind = kind
        self._qualifier = "const " if is_const else ""

    def to_string(self) -> str:
        try:
            pointer = self._value["window_"]["object_"]
            if int(pointer) == 0:
                return f"{self._kind} <no storage: default-constructed or moved from>"
            window = Window.read(pointer)
            element = self._qualifier + ELEMENTS[window.element][0]
            return f"{self._kind}<{element}> {window.describe(with_strides=self._kind == 'View')}"
        except (InvalidError, gdb.MemoryError):
            return f"{self._kind} <uninitialized or destroyed>"
        except (gdb.error, KeyError) as error:
            return f"{self._kind} <unreadable; is it all built with -g? {error}>"


class SinterPrinters(gdb.printing.PrettyPrinter):
    def __call__(self, value: gdb.Value) -> TensorPrinter | None:
        if value.type.strip_typedefs().code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF):
            value = value.referenced_value()
        match = TYPE_PATTERN.fullmatch(value.type.strip_typedefs().tag or "")
        return TensorPrinter(value, match[1], "const" in match[2]) if match else None


gdb.printing.register_pretty_printer(None, SinterPrinters("sinter"), replace=True)
