"""The selection rows of vision/rows.cpp in PyTorch, with the scene of harness/detections.cpp.

Each reference is plain NumPy, and a result must equal it exactly. A formula may write whichever type PyTorch is fastest
in: counts in float32, or an integral image in int32. PyTorch has no sort that leaves the indices out.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch_vision import noise
from torch_workloads import Formula, Shape, Workload

BYTE_VALUES = 256
BOX_FIELDS = 4
SCORE_THRESHOLD = 0.25
IOU_THRESHOLD = 0.45
MOST_DETECTIONS = 300
IMAGE_SIDE = 640
OBJECT_COUNT = 64
BLOCK_COLUMNS = 4
BLOCK_ROWS = 3

Arrays = list[np.ndarray]


def histogram_by_bincount(frames: Tensor) -> Tensor:
    return torch.bincount(frames.view(-1), minlength=BYTE_VALUES)


def histogram_by_histc(frames: Tensor) -> Tensor:
    return torch.histc(frames.float(), BYTE_VALUES, 0, BYTE_VALUES)


def histogram_reference(frames: np.ndarray) -> Arrays:
    return [np.bincount(frames.ravel(), minlength=BYTE_VALUES)]


def integral(frames: Tensor) -> Tensor:
    return frames.cumsum(-1, dtype=torch.int32).cumsum(-2, dtype=torch.int32)


def integral_in_place(frames: Tensor) -> Tensor:
    return frames.int().cumsum_(-1).cumsum_(-2)


def integral_reference(frames: np.ndarray, dtype: type) -> Arrays:
    return [frames.astype(np.int64).cumsum(-1).cumsum(-2).astype(dtype)]


def ordered(x: np.ndarray, order: np.ndarray) -> Arrays:
    return [np.take_along_axis(x, order, -1), order]


def sort_with_indices(x: Tensor) -> tuple[Tensor, Tensor]:
    return torch.sort(x, stable=True)


def sort_values(x: Tensor) -> Tensor:
    return torch.sort(x, stable=True).values


def sort_reference(x: np.ndarray) -> Arrays:
    return ordered(x, np.argsort(x, kind="stable"))


def corners(boxes: Tensor) -> Tensor:
    """From [4, N] centres and sizes to [N, 4] edges."""
    centres, halves = boxes[:2].T, boxes[2:].T / 2
    return torch.cat((centres - halves, centres + halves), 1)


def suppressed(boxes: Tensor, scores: Tensor, classes: Tensor) -> tuple[Tensor, ...]:
    """Only the boxes that were found. Unlike Sinter's, the result is not padded, and the host waits for its length."""
    from torchvision.ops import batched_nms

    kept = batched_nms(boxes, scores, classes, IOU_THRESHOLD)[:MOST_DETECTIONS]
    return boxes[kept], scores[kept], classes[kept]


def score_every_anchor(predictions: Tensor) -> tuple[Tensor, ...]:
    scores, classes = predictions[0, BOX_FIELDS:].max(0)
    return corners(predictions[0, :BOX_FIELDS]), scores, classes, scores > SCORE_THRESHOLD


def decode(predictions: Tensor, score: Formula = score_every_anchor) -> tuple[Tensor, ...]:
    boxes, scores, classes, passed = score(predictions)
    candidates = passed.nonzero()[:, 0]
    return suppressed(boxes[candidates], scores[candidates], classes[candidates])


def decode_candidates_only(predictions: Tensor) -> tuple[Tensor, ...]:
    """As Ultralytics does it: boxes and classes are worked out only where a score passes."""
    image = predictions[0]
    candidates = image[:, image[BOX_FIELDS:].amax(0) > SCORE_THRESHOLD]
    return suppressed(corners(candidates[:BOX_FIELDS]), *candidates[BOX_FIELDS:].max(0))


def decode_reference(predictions: np.ndarray) -> Arrays:
    image = predictions[0]
    centres, halves = image[:2].T, image[2:BOX_FIELDS].T / 2
    boxes = np.hstack((centres - halves, centres + halves))
    scores, classes = image[BOX_FIELDS:].max(0), image[BOX_FIELDS:].argmax(0)
    starts, ends = np.hsplit(boxes.astype(np.float64), 2)
    areas = (ends - starts).prod(1)
    kept: list[int] = []
    for i in np.argsort(-scores, kind="stable")[: np.count_nonzero(scores > SCORE_THRESHOLD)]:
        rivals = [other for other in kept if classes[other] == classes[i]]
        shared = (np.minimum(ends[rivals], ends[i]) - np.maximum(starts[rivals], starts[i])).clip(0).prod(1)
        if len(kept) < MOST_DETECTIONS and not (shared / (areas[rivals] + areas[i] - shared) > IOU_THRESHOLD).any():
            kept.append(i)
    return [boxes[kept], scores[kept], classes[kept]]


def uniform(shape: Shape) -> Tensor:
    return torch.empty(shape).uniform_(-2, 3)


def distinct(shape: Shape) -> Tensor:
    """For torch.topk, which leaves the order of equal values open."""
    return torch.rand(shape).argsort().float()


def smooth(shape: Shape) -> Tensor:
    """As in harness/scene.cpp."""
    count, height, width = shape
    ramp = (torch.arange(count * height).view(count, height, 1) + torch.arange(width)) // 12
    return ((ramp + noise(*shape) % 4) % BYTE_VALUES).to(torch.uint8)


class SceneRandom:
    """C++'s std::minstd_rand."""

    MODULUS = 2**31 - 1

    def __init__(self) -> None:
        self.state = 2030

    def between(self, low: float, high: float) -> float:
        self.state = self.state * 48271 % self.MODULUS
        return low + (high - low) * (self.state / self.MODULUS)


def draw_object(random: SceneRandom, image: np.ndarray) -> None:
    classes = len(image) - BOX_FIELDS
    width = random.between(16, 160)
    height = width * random.between(0.6, 1.8)
    x = random.between(width / 2, IMAGE_SIDE - width / 2)
    y = random.between(height / 2, IMAGE_SIDE - height / 2)
    label = 0 if random.between(0, 1) < 0.5 else int(random.between(0, classes))
    confidence = random.between(0.35, 0.95)

    side = max(width, height)
    stride, first_anchor = (8, 0) if side < 64 else (16, 80 * 80) if side < 128 else (32, 80 * 80 + 40 * 40)
    cells = IMAGE_SIDE // stride
    left = min(max(int(x / stride) - BLOCK_COLUMNS // 2, 0), cells - BLOCK_COLUMNS)
    top = min(max(int(y / stride) - BLOCK_ROWS // 2, 0), cells - BLOCK_ROWS)
    for row, column in np.ndindex(BLOCK_ROWS, BLOCK_COLUMNS):
        anchor = image[:, first_anchor + (top + row) * cells + left + column]
        anchor[:2] = x + width * random.between(-0.12, 0.12), y + height * random.between(-0.12, 0.12)
        anchor[2:BOX_FIELDS] = width * random.between(0.8, 1.2), height * random.between(0.8, 1.2)
        seen = int(random.between(0, classes)) if random.between(0, 1) < 0.08 else label
        anchor[BOX_FIELDS + seen] = confidence * random.between(0.5, 1)


def street(shape: Shape) -> Tensor:
    predictions = torch.rand(shape)
    predictions[:, :BOX_FIELDS] *= IMAGE_SIDE
    predictions[:, BOX_FIELDS:] *= 0.02
    random = SceneRandom()
    for _ in range(OBJECT_COUNT):
        draw_object(random, predictions[0].numpy())
    return predictions


@dataclass(kw_only=True)
class Selection(Workload):
    reference: Callable[[np.ndarray], Arrays]
    make_input: Callable[[Shape], Tensor] = uniform
    # The shape for a CPU, if it is not the GPU's.
    large: Shape | None = None
    compiles: bool = False

    def inputs(self, size: str, device: str) -> list[Tensor]:
        shapes = {"gpu": self.gpu, "large": self.large or self.gpu, "tiny": self.tiny}
        return [self.make_input(shapes[size]).to(device)]

    def expected(self, inputs: Sequence[Tensor]) -> Arrays:
        return self.reference(inputs[0].cpu().numpy())

    def result_bytes(self, expected: Arrays) -> int:
        """In the types that Sinter writes, which the references have."""
        return sum(part.nbytes for part in expected)

    def check(self, result: Tensor | Sequence[Tensor], expected: Arrays, inputs: Sequence[Tensor]) -> None:
        for actual, wanted in zip([result] if isinstance(result, Tensor) else result, expected, strict=True):
            np.testing.assert_array_equal(actual.double().cpu().numpy(), wanted.astype(np.float64), strict=True)


class Decoding(Selection):
    def compiled(self) -> Formula:
        """Only the scoring: what follows has shapes that depend on the data, and is torchvision's."""
        return functools.partial(decode, score=torch.compile(score_every_anchor, fullgraph=True, dynamic=False))

    def result_bytes(self, expected: Arrays) -> int:
        """Sinter's results are padded, and come with a count."""
        return MOST_DETECTIONS * sum(part[:1].nbytes for part in expected) + np.dtype(np.int64).itemsize


def on_gray_frames(
    forms: Sequence[Formula],
    reference: Callable[[np.ndarray], Arrays],
    make_input: Callable[[Shape], Tensor] = lambda shape: noise(*shape),
    compiles: bool = False,
) -> Selection:
    return Selection(
        forms[0],
        gpu=(16, 1080, 1920),
        large=(1, 1080, 1920),
        tiny=(2, 72, 128),
        eager_forms=tuple(forms[1:]),
        reference=reference,
        make_input=make_input,
        compiles=compiles,
    )


def integrating(dtype: type) -> Selection:
    reference = functools.partial(integral_reference, dtype=dtype)
    return on_gray_frames((integral, integral_in_place), reference, compiles=True)


def top(k: int, length: int, rows: int = 1) -> Selection:
    return Selection(
        lambda x: torch.topk(x, k),
        (rows, length),
        (rows, 2 * k),
        reference=lambda x: ordered(x, np.argsort(-x, kind="stable")[:, :k]),
        make_input=distinct,
    )


def sorting(shape: Shape, with_indices: bool) -> Selection:
    if with_indices:
        return Selection(sort_with_indices, shape, (2, 64), reference=sort_reference)
    return Selection(sort_values, shape, (2, 64), reference=lambda x: [np.sort(x)])


HISTOGRAM_FORMS = (histogram_by_bincount, histogram_by_histc)

SELECTION_WORKLOADS: dict[str, Workload] = {
    "histogram": on_gray_frames(HISTOGRAM_FORMS, histogram_reference),
    "histogram_smooth": on_gray_frames(HISTOGRAM_FORMS, histogram_reference, smooth),
    "integral": integrating(np.int64),
    "integral_i32": integrating(np.int32),
    "top_300_of_8400": top(300, 8400),
    "top_40_of_50257": top(40, 50257),
    "top_300_of_8400_x64": top(300, 8400, 64),
    "top_40_of_50257_x64": top(40, 50257, 64),
    "sort_rows": sorting((4096, 1024), with_indices=False),
    "sort_rows_indices": sorting((4096, 1024), with_indices=True),
    "sort_long": sorting((1, 2**22), with_indices=False),
    "sort_long_indices": sorting((1, 2**22), with_indices=True),
    "detector_decode": Decoding(
        decode,
        (1, 84, 8400),
        (1, 8, 8400),
        eager_forms=(decode_candidates_only,),
        reference=decode_reference,
        make_input=street,
        compiles=True,
    ),
}
