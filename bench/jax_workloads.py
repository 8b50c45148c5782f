"""The formulas of torch_workloads.py in JAX, under the same names."""

from collections.abc import Callable

import jax
import numpy
from jax import Array
from jax import numpy as jnp


def add_relu(a: Array, b: Array) -> Array:
    return jax.nn.relu(a + b)


def gated_gelu(a: Array, b: Array, c: Array, d: Array) -> Array:
    return jax.nn.gelu(a * b + c, approximate=True) * jax.nn.sigmoid(d)


def batch_norm_relu6(x: Array, mean: Array, variance: Array, gamma: Array, beta: Array) -> Array:
    scale = gamma * jax.lax.rsqrt(variance + 1e-5)
    return jax.nn.relu6((x - mean[:, None, None]) * scale[:, None, None] + beta[:, None, None])


def standardize(x: Array, axes: tuple[int, ...]) -> Array:
    """From both moments at once, as Flax does: one pass fewer than centring first."""
    mean = x.mean(axes, keepdims=True)
    variance = jnp.maximum(jnp.square(x).mean(axes, keepdims=True) - jnp.square(mean), 0)
    return (x - mean) * jax.lax.rsqrt(variance + 1e-5)


def instance_norm_nchw(x: Array) -> Array:
    return jax.nn.relu(standardize(x, (2, 3)))


def instance_norm_nhwc(x: Array) -> Array:
    return jax.nn.relu(standardize(x, (1, 2)))


def l2_normalize(x: Array) -> Array:
    return x * jax.lax.rsqrt(jnp.maximum(jnp.square(x).sum(1, keepdims=True), 1e-12))


def residual_layer_norm(x: Array, residual: Array, gamma: Array, beta: Array) -> Array:
    return standardize(x + residual, (1,)) * gamma + beta


def softmax(x: Array) -> Array:
    return jax.nn.softmax(x * 0.125, axis=-1)


def resize_axis(x: Array, axis: int, length: int) -> Array:
    """Linear, by two gathers, which XLA can fuse. jax.image.resize multiplies by a dense matrix instead."""
    position = numpy.clip((numpy.arange(length) + 0.5) * x.shape[axis] / length - 0.5, 0, x.shape[axis] - 1)
    lower = position.astype(numpy.int32)
    weight = (position - lower).astype(numpy.float32).reshape(length, *[1] * (x.ndim - axis - 1))
    low, high = (jnp.take(x, at, axis, mode="clip").astype(jnp.float32) for at in (lower, lower + 1))
    return low + (high - low) * weight


def upsample_add(x: Array, y: Array) -> Array:
    return resize_axis(resize_axis(x, 3, y.shape[3]), 2, y.shape[2]) + y


def preprocess(frames: Array, mean: Array, deviation: Array) -> Array:
    small = resize_axis(resize_axis(frames, 2, 640), 1, 384)
    return ((small / 255 - mean) / deviation).transpose(0, 3, 1, 2)


FORMULAS: dict[str, Callable[..., Array]] = {
    "add_relu": add_relu,
    "gated_gelu": gated_gelu,
    "batch_norm_relu6": batch_norm_relu6,
    "instance_norm_nchw": instance_norm_nchw,
    "instance_norm_nhwc": instance_norm_nhwc,
    "l2_normalize": l2_normalize,
    "residual_layer_norm": residual_layer_norm,
    "softmax": softmax,
    "upsample_add": upsample_add,
    "preprocess": preprocess,
}
