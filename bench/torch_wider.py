"""The rows of wider/rows.cpp in PyTorch. Given float64 inputs, each formula is also its reference."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional
from torch_workloads import Formula, Shape, Workload

GROUPS = 32


def iou(a: Tensor, b: Tensor) -> Tensor:
    left, top, right, bottom = a[:, None].unbind(-1)
    width = (torch.minimum(right, b[:, 2]) - torch.maximum(left, b[:, 0])).clamp(min=0)
    height = (torch.minimum(bottom, b[:, 3]) - torch.maximum(top, b[:, 1])).clamp(min=0)
    intersection = width * height
    return intersection / ((right - left) * (bottom - top) + (b[:, 2] - b[:, 0]) * (b[:, 3] - b[:, 1]) - intersection)


def closeness(a: Tensor, b: Tensor) -> Tensor:
    return -(a[:, None] - b).square().sum(-1)


def nearest_centroid(a: Tensor, b: Tensor) -> Tensor:
    return (a[:, None] - b).square().sum(-1).argmin(1)


def nearest_centroid_by_product(a: Tensor, b: Tensor) -> Tensor:
    """|b|² - 2 a·b, which is one matrix product. It would lose its digits on points far from the origin."""
    return torch.addmm(b.square().sum(1), a, b.T, alpha=-2).argmin(1)


def chamfer(a: Tensor, b: Tensor) -> Tensor:
    return (a[:, None] - b).abs().sum(-1).amin(1)


def int8_matvec(w: Tensor, x: Tensor) -> Tensor:
    return (w.to(x.dtype) * x).sum(-1)


def int8_matvec_by_product(w: Tensor, x: Tensor) -> Tensor:
    return torch.mv(w.to(x.dtype), x)


def shrunk_planes(planes: Tensor) -> Tensor:
    return (functional.interpolate(planes, (224, 224), mode="bilinear", antialias=True) / 255).contiguous()


def antialias(frames: Tensor) -> Tensor:
    planes = frames.permute(0, 3, 1, 2)
    return shrunk_planes(planes if planes.is_floating_point() else planes.float())


def antialias_of_dense_planes(frames: Tensor) -> Tensor:
    return shrunk_planes(frames.permute(0, 3, 1, 2).to(torch.float32, memory_format=torch.contiguous_format))


def bicubic_up(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=2, mode="bicubic")


def upsampled(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=4, mode="bilinear")


def upsample_argmax(x: Tensor) -> Tensor:
    return upsampled(x).argmax(1)


def laplacian(x: Tensor) -> Tensor:
    neighbours = x[:, :-2, 1:-1] + x[:, 2:, 1:-1] + x[:, 1:-1, :-2] + x[:, 1:-1, 2:]
    return torch.sub(neighbours, x[:, 1:-1, 1:-1], alpha=4)


def group_norm(x: Tensor, gamma: Tensor, beta: Tensor) -> Tensor:
    y = functional.group_norm(x.permute(0, 3, 1, 2), GROUPS, gamma, beta)
    return functional.silu(y).permute(0, 2, 3, 1).contiguous()


def group_norm_by_channels(x: Tensor, gamma: Tensor, beta: Tensor) -> Tensor:
    """Takes each channel's statistics first, which reads memory in order, and then merges those of a group."""
    variances, means = (part.view(len(x), GROUPS, -1) for part in torch.var_mean(x.float(), (1, 2), correction=0))
    spread, mean = torch.var_mean(means, -1, correction=0, keepdim=True)
    scale = torch.rsqrt(variances.mean(-1, keepdim=True) + spread + 1e-5) * gamma.view(GROUPS, -1)
    shift = beta.view(GROUPS, -1) - mean * scale
    return functional.silu(x * scale.view(len(x), 1, 1, -1) + shift.view(len(x), 1, 1, -1)).to(x.dtype)


def entropy(x: Tensor) -> Tensor:
    logs = torch.log_softmax(x, -1)
    return -(logs.exp() * logs).sum(-1)


def entropy_by_entr(x: Tensor) -> Tensor:
    return torch.special.entr(torch.softmax(x, -1)).sum(-1)


def column_sum(x: Tensor) -> Tensor:
    return x.sum(0)


def rope(x: Tensor, cosines: Tensor, sines: Tensor) -> Tensor:
    low, high = x.chunk(2, -1)
    return torch.addcmul(x * cosines, torch.cat((-high, low), -1), sines)


@dataclass
class Wider(Workload):
    """On a CPU, the first axis of the first input is an eighth as long. `input_shapes` is given the whole."""

    # Of the first input, if that is not `dtype`.
    integer_type: torch.dtype | None = None
    # Rewrites each random input.
    arrange: Callable[[Tensor], Tensor] = lambda tensor: tensor

    def inputs(self, size: str, device: str) -> list[Tensor]:
        first, *others = self.input_shapes(self.tiny if size == "tiny" else self.gpu)
        if size == "large":
            first = (first[0] // 8, *first[1:])

        def random(shape: Shape) -> Tensor:
            low, high = (0.2, 1.5) if len(shape) < len(first) else (-2, 3)
            return self.arrange(torch.empty(shape, dtype=self.dtype, device=device).uniform_(low, high))

        if self.integer_type is None:
            return [random(shape) for shape in (first, *others)]
        limits = torch.iinfo(self.integer_type)
        integers = torch.randint(limits.min, limits.max + 1, first, dtype=self.integer_type, device=device)
        return [integers, *map(random, others)]

    def slack(self, inputs: Sequence[Tensor]) -> float:
        """Eager PyTorch rounds to float16 after each step."""
        return 2e-3 if self.dtype == torch.float16 else 0


@dataclass
class Choice(Wider):
    """The index of the highest of `scores` along axis 1. As in harness/reference.hpp, a near tie may go either way."""

    scores: Formula = closeness

    def result_type(self) -> torch.dtype:
        return torch.int64

    def check(self, result: Tensor, expected: Tensor, inputs: Sequence[Tensor]) -> None:
        scores = self.scores(*(tensor.double() for tensor in inputs))
        chosen, best = (scores.gather(1, indices.unsqueeze(1)) for indices in (result, expected))
        torch.testing.assert_close(chosen, best, rtol=1e-5, atol=1e-5)


def scatter_boxes(noise: Tensor) -> Tensor:
    """As in harness/scene.cpp."""
    corners = (noise[:, :2] + 2) * 100
    return torch.cat((corners, corners + 8 + (noise[:, 2:] + 2) * 40), 1)


WIDER_WORKLOADS: dict[str, Workload] = {
    "iou": Wider(iou, (8400, 4), (50, 4), lambda s: [s, s], arrange=scatter_boxes),
    "nearest_centroid": Choice(
        nearest_centroid,
        (16384, 64),
        (40, 64),
        lambda s: [s, (256, 64)],
        eager_forms=(nearest_centroid_by_product,),
        compiled_forms=(nearest_centroid_by_product,),
    ),
    "chamfer": Wider(chamfer, (8192, 3), (50, 3), lambda s: [s, s]),
    "int8_matvec": Wider(
        int8_matvec,
        (49152, 4096),
        (24, 64),
        lambda s: [s, s[1:]],
        eager_forms=(int8_matvec_by_product,),
        integer_type=torch.int8,
    ),
    "antialias_4k": Wider(
        antialias,
        (8, 2160, 3840, 3),
        (1, 540, 960, 3),
        eager_forms=(antialias_of_dense_planes,),
        integer_type=torch.uint8,
    ),
    "bicubic_up": Wider(bicubic_up, (8, 3, 540, 960), (1, 3, 9, 16)),
    "upsample_argmax": Choice(upsample_argmax, (8, 21, 256, 256), (1, 21, 8, 8), scores=upsampled),
    "laplacian": Wider(laplacian, (24, 1080, 1920), (2, 9, 16)),
    "group_norm_nhwc": Wider(
        group_norm,
        (8, 128, 128, 320),
        (2, 8, 8, 64),
        lambda s: [s, s[3:], s[3:]],
        torch.float16,
        compiled_forms=(group_norm_by_channels,),
    ),
    "entropy": Wider(entropy, (1024, 50257), (4, 301), eager_forms=(entropy_by_entr,)),
    "column_sum": Wider(column_sum, (65536, 1000), (64, 10)),
    "rope": Wider(rope, (8, 2048, 32, 128), (2, 6, 4, 16), lambda s: [s] + [(s[1], 1, s[3])] * 2, torch.float16),
}
