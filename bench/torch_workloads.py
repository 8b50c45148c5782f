"""The workloads of workloads/workloads.cpp in PyTorch. Given float64 inputs, each formula is also its reference."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

Formula = Callable[..., Tensor]
Shape = tuple[int, ...]


def add_relu(a: Tensor, b: Tensor) -> Tensor:
    return torch.relu(a + b)


def gated_gelu(a: Tensor, b: Tensor, c: Tensor, d: Tensor) -> Tensor:
    return functional.gelu(torch.addcmul(c, a, b), approximate="tanh") * torch.sigmoid(d)


def batch_norm_relu6(x: Tensor, mean: Tensor, variance: Tensor, gamma: Tensor, beta: Tensor) -> Tensor:
    return functional.relu6(functional.batch_norm(x, mean, variance, gamma, beta))


def standardized_relu(x: Tensor, axes: Shape) -> Tensor:
    variance, mean = torch.var_mean(x, axes, correction=0, keepdim=True)
    return torch.relu((x - mean) * torch.rsqrt(variance + 1e-5))


def instance_norm_nchw(x: Tensor) -> Tensor:
    return standardized_relu(x, (2, 3))


def instance_norm_nhwc(x: Tensor) -> Tensor:
    return standardized_relu(x, (1, 2))


def instance_norm_operator(x: Tensor) -> Tensor:
    return torch.relu(functional.instance_norm(x))


def instance_norm_as_group_norm(x: Tensor) -> Tensor:
    return torch.relu(functional.group_norm(x, x.shape[1]))


def l2_normalize(x: Tensor) -> Tensor:
    return functional.normalize(x, dim=1, eps=1e-6)


def residual_layer_norm(x: Tensor, residual: Tensor, gamma: Tensor, beta: Tensor) -> Tensor:
    return functional.layer_norm(x + residual, x.shape[-1:], gamma, beta)


def softmax(x: Tensor) -> Tensor:
    return torch.softmax(x * 0.125, -1)


def upsample_add(x: Tensor, y: Tensor) -> Tensor:
    return functional.interpolate(x, y.shape[2:], mode="bilinear") + y


def preprocess(frames: Tensor, mean: Tensor, deviation: Tensor) -> Tensor:
    small = functional.interpolate(frames.permute(0, 3, 1, 2).to(mean.dtype), (384, 640), mode="bilinear")
    return ((small / 255 - mean[:, None, None]) / deviation[:, None, None]).contiguous()


def same_shapes(count: int) -> Callable[[Shape], list[Shape]]:
    return lambda shape: [shape] * count


@dataclass
class Workload:
    formula: Formula
    gpu: Shape
    tiny: Shape
    input_shapes: Callable[[Shape], list[Shape]] = same_shapes(1)
    dtype: torch.dtype = torch.float32
    # Other ways to write it for eager PyTorch, which is given the fastest.
    eager_forms: tuple[Formula, ...] = ()
    # The same for torch.compile.
    compiled_forms: tuple[Formula, ...] = ()
    # Makes the formulas' arguments from the inputs: what a user would do once, outside the timed call.
    set_up: Callable[..., list[Tensor]] = lambda *inputs: list(inputs)
    # False where torch.compile would only call eager's kernel.
    compiles: bool = True

    def compiled(self) -> Formula:
        return torch.compile(self.formula, fullgraph=True, dynamic=False)

    def expected(self, inputs: Sequence[Tensor]) -> Tensor:
        return self.formula(*self.set_up(*(tensor.double() for tensor in inputs)))

    def result_bytes(self, expected: Tensor) -> int:
        return expected.numel() * self.result_type().itemsize

    def check(self, result: Tensor, expected: Tensor, inputs: Sequence[Tensor]) -> None:
        """The tolerances are those of harness/reference.hpp."""
        dtype = self.result_type()
        if result.dtype != dtype or not result.is_contiguous():
            raise ValueError(f"the result is {result.dtype} with strides {result.stride()}, not dense {dtype}")
        relative = 0 if dtype == torch.uint8 else 1e-3 if dtype == torch.float16 else 1e-4
        absolute = 0.501 if dtype == torch.uint8 else relative * expected.square().mean().sqrt().item()
        torch.testing.assert_close(result.double(), expected, rtol=relative, atol=absolute + self.slack(inputs))

    def result_type(self) -> torch.dtype:
        return torch.float16 if self.dtype == torch.float16 else torch.float32

    def slack(self, inputs: Sequence[Tensor]) -> float:
        """The absolute error allowed beyond the usual."""
        return 0

    def inputs(self, size: str, device: str) -> list[Tensor]:
        """Random data in the ranges that harness/problem.cpp uses."""
        first = self.gpu if size == "gpu" else self.tiny

        def random(shape: Shape) -> Tensor:
            if len(shape) < len(first):
                return torch.empty(shape, device=device).uniform_(0.2, 1.5)
            tensor = torch.empty(shape, dtype=self.dtype, device=device)
            return tensor.uniform_(-2, 3) if tensor.is_floating_point() else tensor.random_(0, 256)

        return [random(shape) for shape in self.input_shapes(first)]


PLANE_FORMS = (instance_norm_operator, instance_norm_as_group_norm)

WORKLOADS = {
    "add_relu": Workload(add_relu, (2**26,), (4096,), same_shapes(2)),
    "add_relu_f16": Workload(add_relu, (2**26,), (4096,), same_shapes(2), torch.float16),
    "gated_gelu": Workload(gated_gelu, (2**26,), (4096,), same_shapes(4)),
    "batch_norm_relu6": Workload(batch_norm_relu6, (64, 64, 128, 128), (2, 4, 8, 8), lambda s: [s] + [s[1:2]] * 4),
    "instance_norm_nchw": Workload(instance_norm_nchw, (64, 64, 128, 128), (2, 4, 8, 8), eager_forms=PLANE_FORMS),
    "instance_norm_nhwc": Workload(instance_norm_nhwc, (64, 128, 128, 64), (2, 8, 8, 4)),
    "instance_norm_big": Workload(instance_norm_nchw, (1, 32, 1080, 1920), (1, 2, 27, 48), eager_forms=PLANE_FORMS),
    "l2_rows": Workload(l2_normalize, (65536, 768), (8, 768)),
    "l2_channels": Workload(l2_normalize, (32, 512, 64, 64), (2, 16, 4, 4)),
    "residual_layer_norm": Workload(residual_layer_norm, (16384, 4096), (8, 64), lambda s: [s, s, s[1:], s[1:]]),
    "softmax": Workload(softmax, (65536, 1024), (8, 64)),
    "upsample_add": Workload(
        upsample_add, (16, 64, 128, 128), (2, 4, 8, 8), lambda s: [s, (s[0], s[1], 2 * s[2], 2 * s[3])]
    ),
    "preprocess": Workload(preprocess, (32, 1080, 1920, 3), (1, 540, 960, 3), lambda s: [s, (3,), (3,)], torch.uint8),
    "small": Workload(add_relu, (1024,), (1024,), same_shapes(2)),
}
