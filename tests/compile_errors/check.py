"""Checks that each misuse gives one short compile error, and that the line which the error recommends compiles.

Usage: check.py COMPILER [OPTION...]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

PARAMETERS = (
    "Tensor<float> x, Tensor<double> wide, Tensor<float16> half, Tensor<bfloat16> brain, Tensor<std::int32_t> words, "
    "Tensor<std::uint8_t> bytes, Tensor<bool> mask, View<float> view, View<const float> input, float gain"
)

# The misuse, what the error must say, and the line written as the error says.
CASES = [
    ("x = x + words", "cast<T>(x)", "x = x + cast<float>(words)"),
    ("x = relu(x * wide) + 1", "cast<T>(x)", "x = relu(x * cast<float>(wide)) + 1"),
    ("half = half + brain", "cast<T>(x)", "half = half + cast<float>(brain)"),
    ("bytes = maximum(bytes, words)", "cast<T>(x)", "bytes = maximum(bytes, cast<std::uint8_t>(words))"),
    ("x = where(mask, x, words)", "cast<T>(x)", "x = where(mask, x, cast<float>(words))"),
    ("x = concat(0, x, words)", "cast<T>(x)", "x = concat(0, x, cast<float>(words))"),
    ("x = layer_norm(x, wide, 0)", "cast<T>(x)", "x = layer_norm(x, cast<float>(wide), 0)"),
    ("bytes = bytes * 0.5", "floating scalar", "x = cast<float>(bytes) * 0.5"),
    ("words += 1.5f", "floating scalar", "words += 1"),
    ("words.assign(1.5)", "floating scalar", "words.assign(1)"),
    ("bytes = pad(bytes, 0, 1, 1, 0.5)", "floating scalar", "bytes = pad(bytes, 0, 1, 1, 0)"),
    ("x = words + 1", "cast<T>", "x = cast<float>(words + 1)"),
    ("bytes.assign(x * 255)", "cast<T>", "bytes.assign(saturate_cast<std::uint8_t>(x * 255))"),
    (
        "x = elementwise([gain](auto v) { return v * gain; })(x)",
        "captures nothing",
        "x = elementwise([](auto v, auto g) { return v * g; })(x, gain)",
    ),
    ("view = x + 1", "view.assign(x)", "view.assign(x + 1)"),
    ("view = slice(x, 0, 0, 1)", "view.assign(x)", "view.assign(slice(x, 0, 0, 1))"),
    ("input.assign(x)", "View<T>", "view.assign(x)"),
    ("auto y = x + 1; y = y * 2", "Tensor<T>", "Tensor<float> y = x + 1; y = y * 2"),
    ("take(x, words, 0) = 1", "select(tensor, axis, index) = x", "select(x, 0, 2) = 1"),
    ("take(x, words, 0) += x", "where(mask, x, tensor)", "x.assign(where(mask, x + 1, x))"),
    ("reshape(view, {-1}) = x", "view.assign(reshape(x, view.shape()))", "view.assign(reshape(x, view.shape()))"),
    ("reshape(view, {-1}).assign(0)", "not a view", "view.assign(0)"),
    ("Lazy<float> e = x; e.assign(x + 1)", "lazy = x", "Lazy<float> e = x; e = x + 1"),
    ("prepare([&] { return x + 1; })", "y.assign(expression)", "prepare([&] { x.assign(x + 1); })"),
    ("Parameter<float> p; p = 2", "parameter.set(value)", "Parameter<float> p; p.set(2)"),
    ("auto y = mean(words)", "cast<float>(x)", "x = mean(cast<float>(words))"),
    ("auto y = softmax(bytes)", "cast<float>(x)", "x = softmax(cast<float>(bytes))"),
    ("auto y = instance_norm(bytes)", "cast<float>(x)", "x = instance_norm(cast<float>(bytes))"),
    ("auto y = pow(words, 2)", "cast<float>(x)", "x = pow(cast<float>(words), 2)"),
    ("auto y = mask + mask", "cast<T>(mask)", "words = cast<std::int32_t>(mask) + cast<std::int32_t>(mask)"),
    ("x = where(x, x, 0)", "x != 0", "x = where(x != 0, x, 0)"),
    ("auto y = x & x", "integer elements", "words = cast<std::int32_t>(x) & words"),
    ("x = take(x, x, 0)", "integer elements", "x = take(x, cast<Index>(x), 0)"),
    ("x = dequantize(x, Quantization{})", "integer elements", "x = dequantize(bytes, Quantization{})"),
]

MOST_LINES = 30


def main() -> int:
    checker = sys.argv[1:]
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        # Parsing Sinter takes far longer than any case, so it is done once, into a precompiled header.
        header = Path(folder) / "prelude.hpp"
        header.write_text("#include <sinter/sinter.hpp>\nusing namespace sinter;\n")
        compiler = [word for word in checker if word != "-fsyntax-only"]
        subprocess.run([*compiler, "-x", "c++-header", header, "-o", f"{header}.gch"], check=True)

        def diagnose(statements: list[str]) -> subprocess.CompletedProcess[str]:
            source = Path(folder) / "case.cpp"
            source.write_text(f"void use({PARAMETERS}) {{\n" + "".join(f"  {{ {s}; }}\n" for s in statements) + "}\n")
            return subprocess.run([*checker, "-w", "-include", header, source], capture_output=True, text=True)

        corrected = diagnose([correction for _, _, correction in CASES])
        if corrected.returncode != 0:
            failures += 1
            print(f"FAILED: the corrected lines must compile\n{corrected.stderr}")

        for misuse, advice, _ in CASES:
            lines = diagnose([misuse]).stderr.splitlines()
            errors = [line for line in lines if "error: " in line]
            if len(errors) != 1 or "sinter: " not in errors[0] or advice not in errors[0] or len(lines) > MOST_LINES:
                failures += 1
                print(f"FAILED: `{misuse}` must give one short error that says '{advice}'; it gave {len(lines)} lines:")
                print(*errors, sep="\n")
    print(f"{len(CASES)} kinds of misuse, {failures} failures")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
