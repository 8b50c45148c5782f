"""The workloads of vision/rows.cpp in PyTorch, with the geometry of harness/scene.cpp.

Frames are N, H, W, 3 bytes, as Sinter's are. Given float64 inputs, each formula is also its reference. Windows are
computed in float16 where eager PyTorch is faster so, and sampling grids are made once, outside the timed call.
"""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional
from torch_workloads import Formula, Shape, Workload

GAUSSIAN_SIGMA = 1.1
LETTERBOX_SIDE = 640
LETTERBOX_FILL = 114
CROP_SIDE = 112
DETECTIONS = [
    (103, 211, 167, 291),
    (640, 120, 790, 301),
    (1201, 333, 1422, 872),
    (300, 600, 781, 905),
    (1711, 95, 1759, 152),
    (905, 410, 1001, 529),
    (15, 380, 196, 843),
    (1480, 640, 1920, 1080),
    (822, 57, 951, 218),
    (1333, 150, 1406, 238),
    (500, 255, 621, 566),
    (1010, 702, 1297, 893),
    (1600, 260, 1803, 511),
    (240, 40, 352, 175),
    (700, 480, 1013, 1049),
    (1100, 20, 1189, 127),
]


def real(x: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
    """Bytes as `dtype`. The reference's float64 stays as it is."""
    return x if x.is_floating_point() else x.to(dtype)


def planes(frames: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
    return real(frames, dtype).permute(0, 3, 1, 2)


def as_frames(result: Tensor, like: Tensor, whole: bool = False, in_range: bool = True) -> Tensor:
    """Back from `planes`, with no pass that the values do not need. The reference is left unrounded."""
    if not in_range:
        result = result.clamp(0, 255)
    if not whole and not like.is_floating_point():
        result = result.round()
    return result.permute(0, 2, 3, 1).to(like.dtype, memory_format=torch.contiguous_format).contiguous()


def reflected(x: Tensor, size: int) -> Tensor:
    return functional.pad(x, (size // 2,) * 4, mode="reflect")


def shifts(x: Tensor, axis: int, size: int) -> list[Tensor]:
    return [x.narrow(axis, i, x.shape[axis] - size + 1) for i in range(size)]


def by_shifts(x: Tensor, vertical: Sequence[float | Tensor], horizontal: Sequence[float | Tensor]) -> Tensor:
    """A separable filter that torch.compile fuses, as it does not fuse a convolution."""
    x = reflected(x, len(vertical))
    for axis, weights in ((2, vertical), (3, horizontal)):
        terms = [weight * shifted for weight, shifted in zip(weights, shifts(x, axis, len(weights)), strict=True)]
        x = functools.reduce(torch.add, terms)
    return x


def depthwise(x: Tensor, kernel: Tensor) -> Tensor:
    return functional.conv2d(x, kernel.to(x.dtype).expand(3, 1, -1, -1), groups=3)


def gaussian_weights() -> list[float]:
    weights = [math.exp(-d * d / (2 * GAUSSIAN_SIGMA**2)) for d in range(-2, 3)]
    return [weight / sum(weights) for weight in weights]


GAUSSIAN_WEIGHTS = gaussian_weights()


def with_gaussian(frames: Tensor) -> list[Tensor]:
    return [frames, torch.tensor(GAUSSIAN_WEIGHTS, dtype=torch.float64, device=frames.device)]


def gaussian(frames: Tensor, weights: Tensor) -> Tensor:
    return as_frames(by_shifts(planes(frames), GAUSSIAN_WEIGHTS, GAUSSIAN_WEIGHTS), frames)


def gaussian_by_convolution(frames: Tensor, weights: Tensor) -> Tensor:
    return as_frames(depthwise(reflected(planes(frames, torch.float16), 5), weights.outer(weights)), frames)


def gaussian_by_two_convolutions(frames: Tensor, weights: Tensor) -> Tensor:
    x = reflected(planes(frames, torch.float16), 5)
    return as_frames(depthwise(depthwise(x, weights[:, None]), weights[None]), frames)


def sobel(frames: Tensor, vertical: Tensor, horizontal: Tensor) -> Tensor:
    result = by_shifts(planes(frames), vertical.unbind(), horizontal.unbind())
    return as_frames(result, frames, whole=True, in_range=False)


def sobel_by_convolution(frames: Tensor, vertical: Tensor, horizontal: Tensor) -> Tensor:
    return filter2d_by_convolution(frames, vertical.outer(horizontal))


def filter2d(frames: Tensor, kernel: Tensor) -> Tensor:
    rows = shifts(reflected(planes(frames), 3), 2, 3)
    terms = [kernel[y, x] * shifted for y, row in enumerate(rows) for x, shifted in enumerate(shifts(row, 3, 3))]
    return as_frames(functools.reduce(torch.add, terms), frames, whole=True, in_range=False)


def filter2d_by_convolution(frames: Tensor, kernel: Tensor) -> Tensor:
    result = depthwise(reflected(planes(frames, torch.float16), 3), kernel)
    return as_frames(result, frames, whole=True, in_range=False)


def box(size: int) -> Formula:
    def by_pooling(frames: Tensor) -> Tensor:
        x = reflected(planes(frames, torch.float16), size)
        return as_frames(functional.avg_pool2d(functional.avg_pool2d(x, (size, 1), 1), (1, size), 1), frames)

    return by_pooling


def dilate_by_shifts(size: int) -> Formula:
    """On the bytes themselves. Each step doubles the window, until the last makes up the rest."""

    def by_doubling(frames: Tensor) -> Tensor:
        x = functional.pad(frames, (0, 0) + (size // 2,) * 4)
        for axis in (1, 2):
            covered = 1
            while covered < size:
                step = min(covered, size - covered)
                x = torch.maximum(x.narrow(axis, 0, x.shape[axis] - step), x.narrow(axis, step, x.shape[axis] - step))
                covered += step
        return x

    return by_doubling


def dilate_by_pooling(size: int) -> Formula:
    def by_pooling(frames: Tensor) -> Tensor:
        x = functional.max_pool2d(planes(frames, torch.float16), (size, 1), 1, (size // 2, 0))
        return as_frames(functional.max_pool2d(x, (1, size), 1, (0, size // 2)), frames, whole=True)

    return by_pooling


def max_pool_nchw(x: Tensor) -> Tensor:
    return functional.max_pool2d(x, 3, 2, 1)


def max_pool_nhwc(x: Tensor) -> Tensor:
    return max_pool_nchw(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1).contiguous()


def grid_of(x: Tensor, y: Tensor, height: int, width: int) -> Tensor:
    """Positions in pixels as grid_sample takes them with align_corners."""
    return torch.stack(torch.broadcast_tensors(2 * x / (width - 1) - 1, 2 * y / (height - 1) - 1), -1)


def pixel_positions(height: int, width: int, device: torch.device) -> tuple[Tensor, Tensor]:
    x, y = (torch.arange(extent, dtype=torch.float64, device=device) for extent in (width, height))
    return x, y[:, None]


def with_affine_grid(frames: Tensor, matrix: Tensor) -> list[Tensor]:
    x, y = pixel_positions(frames.shape[1], frames.shape[2], frames.device)
    (a, b, right), (c, d, down) = matrix.tolist()
    x, y, determinant = x - right, y - down, a * d - b * c
    frames, grid = with_map_grid(frames, (x * d - y * b) / determinant, (y * a - x * c) / determinant)
    return [frames, grid.to(matrix.dtype)]


def with_map_grid(frames: Tensor, map_x: Tensor, map_y: Tensor) -> list[Tensor]:
    return [frames, grid_of(map_x.double(), map_y.double(), *frames.shape[1:3]).to(map_x.dtype)]


def warp(frames: Tensor, grid: Tensor) -> Tensor:
    return as_frames(
        functional.grid_sample(planes(frames), grid.expand(len(frames), -1, -1, -1), align_corners=True), frames
    )


def yuv_to_rgb(y: Tensor, u: Tensor, v: Tensor) -> Tensor:
    """Limited-range BT.601, with channels on axis 1. The chroma broadcasts against the luma."""
    luma = (real(y) - 16) * (255 / 219)
    blue = (real(u) - 128) * (255 / 112 * (1 - 0.114))
    red = (real(v) - 128) * (255 / 112 * (1 - 0.299))
    green = red * (-0.299 / 0.587) - blue * (0.114 / 0.587)
    return (luma[:, None] + torch.stack((red, green, blue), 1)).clamp(0, 255)


def nv12_to_rgb(luma: Tensor, chroma: Tensor) -> Tensor:
    count, height, width = luma.shape
    pairs = chroma[:, :, None, :, None]
    blocks = luma.view(count, height // 2, 2, width // 2, 2)
    return yuv_to_rgb(blocks, pairs[..., 0], pairs[..., 1]).reshape(count, 3, height, width)


def yuyv_to_rgb(packed: Tensor) -> Tensor:
    groups = packed.view(*packed.shape[:2], -1, 4)
    return yuv_to_rgb(groups[..., ::2], groups[..., 1:2], groups[..., 3:]).flatten(3)


def demosaic(raw: Tensor) -> Tensor:
    """Bilinear, of RGGB."""
    x = reflected(real(raw), 3)
    centre = x[:, 1:-1, 1:-1]
    above_and_below = (x[:, :-2] + x[:, 2:]) / 2
    vertical = above_and_below[..., 1:-1]
    horizontal = (x[:, 1:-1, :-2] + x[:, 1:-1, 2:]) / 2
    diagonal = (above_and_below[..., :-2] + above_and_below[..., 2:]) / 2
    red_row = torch.arange(raw.shape[1], device=raw.device)[:, None] % 2 == 0
    red_column = torch.arange(raw.shape[2], device=raw.device) % 2 == 0
    red = torch.where(red_row, centre.where(red_column, horizontal), vertical.where(red_column, diagonal))
    # Inductor cannot compile a comparison of the two masks.
    around = (vertical + horizontal) / 2
    green = torch.where(red_row, around.where(red_column, centre), centre.where(red_column, around))
    blue = torch.where(red_row, diagonal.where(red_column, vertical), horizontal.where(red_column, centre))
    return torch.stack((red, green, blue), 1)


def normalized(rgb: Tensor, mean: Tensor, deviation: Tensor) -> Tensor:
    return ((rgb / 255 - mean[:, None, None]) / deviation[:, None, None]).contiguous()


def fitted(rgb: Tensor) -> Tensor:
    scale = LETTERBOX_SIDE / max(rgb.shape[2:])
    return functional.interpolate(rgb, [round(extent * scale) for extent in rgb.shape[2:]], mode="bilinear")


def boxed(picture: Tensor, mean: Tensor, deviation: Tensor) -> Tensor:
    rows, columns = (LETTERBOX_SIDE - extent for extent in picture.shape[2:])
    margins = (columns // 2, columns - columns // 2, rows // 2, rows - rows // 2)
    return normalized(functional.pad(picture, margins, value=LETTERBOX_FILL), mean, deviation)


def letterbox_nv12(luma: Tensor, chroma: Tensor, mean: Tensor, deviation: Tensor) -> Tensor:
    return boxed(fitted(nv12_to_rgb(luma, chroma)), mean, deviation)


def letterbox_nv12_rot90(luma: Tensor, chroma: Tensor, mean: Tensor, deviation: Tensor) -> Tensor:
    return boxed(fitted(nv12_to_rgb(luma, chroma)).rot90(1, (2, 3)), mean, deviation)


def letterbox_nv12_bgr(luma: Tensor, chroma: Tensor, mean: Tensor, deviation: Tensor) -> Tensor:
    return boxed(fitted(nv12_to_rgb(luma, chroma)).flip(1), mean, deviation)


def letterbox_yuyv(packed: Tensor, mean: Tensor, deviation: Tensor) -> Tensor:
    return boxed(fitted(yuyv_to_rgb(packed)), mean, deviation)


def letterbox_bayer(raw: Tensor, mean: Tensor, deviation: Tensor) -> Tensor:
    return boxed(fitted(demosaic(raw)), mean, deviation)


def with_box_grid(luma: Tensor, chroma: Tensor, boxes: Tensor, mean: Tensor, deviation: Tensor) -> list[Tensor]:
    """A frame's crops lie one below another in its grid."""
    left, top, right, bottom = boxes.double()[..., None, None].unbind(2)
    x, y = ((position + 0.5) / CROP_SIDE for position in pixel_positions(CROP_SIDE, CROP_SIDE, luma.device))
    grid = grid_of(left + x * (right - left) - 0.5, top + y * (bottom - top) - 0.5, *luma.shape[1:])
    return [luma, chroma, grid.flatten(1, 2).to(boxes.dtype), mean, deviation]


def crops(luma: Tensor, chroma: Tensor, grid: Tensor, mean: Tensor, deviation: Tensor) -> Tensor:
    stacked = functional.grid_sample(nv12_to_rgb(luma, chroma), grid, padding_mode="border", align_corners=True)
    return normalized(stacked.unflatten(2, (-1, CROP_SIDE)).transpose(1, 2), mean, deviation)


def lookup(frames: Tensor, table: Tensor) -> Tensor:
    return table[frames.long()]


def lookup_by_selection(frames: Tensor, table: Tensor) -> Tensor:
    return table.index_select(0, frames.flatten().int()).view_as(frames)


def noise(*shape: int) -> Tensor:
    return torch.randint(256, shape, dtype=torch.uint8)


def video(*shape: int) -> Tensor:
    return torch.randint(16, 236, shape, dtype=torch.uint8)


def statistics() -> list[Tensor]:
    return [torch.empty(3).uniform_(0.2, 1.5) for _ in ("mean", "deviation")]


def nv12_planes(shape: Shape) -> list[Tensor]:
    count, height, width, _ = shape
    return [video(count, height, width), noise(count, height // 2, width // 2, 2)]


def rotation(shape: Shape) -> Tensor:
    cosine, sine = 1.1 * math.cos(math.pi / 12), 1.1 * math.sin(math.pi / 12)
    x, y = (shape[2] - 1) / 2, (shape[1] - 1) / 2
    return torch.tensor([[cosine, sine, x - cosine * x - sine * y], [-sine, cosine, y + sine * x - cosine * y]])


def lens_maps(shape: Shape) -> list[Tensor]:
    _, height, width, _ = shape
    centre_x, centre_y = (width - 1) / 2, (height - 1) / 2
    x, y = torch.arange(width) - centre_x, torch.arange(height)[:, None] - centre_y
    radius_squared = (x * x + y * y) / (0.6 * width) ** 2
    gain = 1 - 0.2 * radius_squared + 0.05 * radius_squared**2
    return [centre_x + x * gain, centre_y + y * gain]


def detections(shape: Shape) -> Tensor:
    return (torch.tensor(DETECTIONS) * (shape[2] / 1920)).repeat(shape[0], 1, 1)


@dataclass
class OnFrames(Workload):
    """Sixteen 1080p frames to bytes or, if `dtype` says so, to a normalized tensor."""

    gpu: Shape = (16, 1080, 1920, 3)
    tiny: Shape = (2, 72, 128, 3)
    dtype: torch.dtype = torch.uint8
    make_inputs: Callable[[Shape], list[Tensor]] = lambda shape: [noise(*shape)]

    def inputs(self, size: str, device: str) -> list[Tensor]:
        with torch.device(device):
            return self.make_inputs(self.gpu if size == "gpu" else self.tiny)

    def result_type(self) -> torch.dtype:
        return self.dtype

    def slack(self, inputs: Sequence[Tensor]) -> float:
        """Bytes may be half a step further off for float16's sake, and crops as harness/vision_reference.cpp says."""
        if self.dtype == torch.uint8:
            return 0.5
        pixels = torch.finfo(torch.float32).eps * sum(inputs[0].shape[1:3]) if self.formula is crops else 0
        return pixels / inputs[-1].min().item()


def dilating(size: int) -> Workload:
    return OnFrames(dilate_by_shifts(size), eager_forms=(dilate_by_pooling(size),))


def from_camera(formula: Formula, camera: Callable[[Shape], list[Tensor]] = nv12_planes) -> Workload:
    return OnFrames(formula, dtype=torch.float32, make_inputs=lambda shape: camera(shape) + statistics())


def sobel_vectors() -> list[Tensor]:
    return [torch.tensor([1.0, 2, 1]), torch.tensor([-1.0, 0, 1])]


VISION_WORKLOADS = {
    "gaussian_5": OnFrames(
        gaussian, eager_forms=(gaussian_by_convolution, gaussian_by_two_convolutions), set_up=with_gaussian
    ),
    "sobel_3": OnFrames(
        sobel, eager_forms=(sobel_by_convolution,), make_inputs=lambda s: [noise(*s), *sobel_vectors()]
    ),
    "sobel_3_filter2d": OnFrames(
        filter2d,
        eager_forms=(filter2d_by_convolution,),
        make_inputs=lambda s: [noise(*s), torch.outer(*sobel_vectors())],
    ),
    "dilate_3": dilating(3),
    "box_15": OnFrames(box(15)),
    "dilate_15": dilating(15),
    "box_61": OnFrames(box(61)),
    "dilate_61": dilating(61),
    "max_pool_nchw": Workload(max_pool_nchw, (8, 64, 112, 112), (2, 4, 8, 8)),
    "max_pool_nhwc": Workload(max_pool_nhwc, (8, 112, 112, 64), (2, 8, 8, 4)),
    "warp_affine": OnFrames(warp, set_up=with_affine_grid, make_inputs=lambda s: [noise(*s), rotation(s)]),
    "remap": OnFrames(warp, set_up=with_map_grid, make_inputs=lambda s: [noise(*s), *lens_maps(s)]),
    "crops_nv12": OnFrames(
        crops,
        dtype=torch.float32,
        set_up=with_box_grid,
        make_inputs=lambda s: [*nv12_planes(s), detections(s), *statistics()],
    ),
    "letterbox_nv12": from_camera(letterbox_nv12),
    "letterbox_yuyv": from_camera(letterbox_yuyv, lambda s: [video(*s[:3], 2)]),
    "letterbox_bayer": from_camera(letterbox_bayer, lambda s: [noise(*s[:3])]),
    "letterbox_nv12_rot90": from_camera(letterbox_nv12_rot90),
    "letterbox_nv12_bgr": from_camera(letterbox_nv12_bgr),
    "lookup_table": OnFrames(lookup, eager_forms=(lookup_by_selection,), make_inputs=lambda s: [noise(*s), noise(256)]),
    "max_pool_nchw_128": Workload(max_pool_nchw, (128, 64, 112, 112), (2, 4, 8, 8)),
    "max_pool_nhwc_128": Workload(max_pool_nhwc, (128, 112, 112, 64), (2, 8, 8, 4)),
}
