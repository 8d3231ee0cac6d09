"""Fits the predictor that `engines.kokoro.statistics.Predictor` evaluates.

It is kernel regression. Statistics are a smooth function of the summary with almost no noise,
so a few thousand examples take it further than they take a linear map or a small network.
"""

from typing import Any

import torch
from numpy.typing import NDArray

from engines.kokoro.layout import TIMBRE_SIZE, Floats

_METRIC_STEPS = 100
_METRIC_BATCH = 800
_RIDGE = 1e-5


def fit(
    summaries: Floats,
    statistics: Floats,
    sensitivity: Floats,
    rank: int = 288,
    dimensions: int = 256,
) -> dict[str, NDArray[Any]]:
    """Fit the predictor, and return the arrays of its file.

    Each statistic is scaled by its effect on the sound, so the basis and the metric spend their
    size where an error would be heard.
    """
    torch.manual_seed(0)
    x, y, effect = map(torch.tensor, (summaries, statistics, sensitivity))
    input_mean, input_deviation = x.mean(0), x.std(0) + 1e-3
    x = (x - input_mean) / input_deviation
    output_mean, weight = y.mean(0), (effect + 1e-3 * effect.median()).sqrt()
    y = (y - output_mean) * weight

    basis = _principal_axes(y, rank)
    coordinates = (y @ basis).double()
    metric = _learn_metric(x.double(), coordinates).float()
    # These are rounded first, so that the weights are solved for the numbers that are stored.
    projection = (metric[:, None] * _principal_axes(x * metric, dimensions)).half()
    centres = (x @ projection.float()).half()
    weights = _inverse_kernel(centres.double()) @ coordinates

    row_scale = basis.abs().amax(1).clamp(min=1e-12) / 127
    tensors = {
        "input_mean": input_mean,
        "input_deviation": input_deviation,
        "projection": projection.T,
        "centres": centres,
        "weights": weights.T.float(),
        "basis": (basis / row_scale[:, None]).round().to(torch.int8),
        "output_scale": row_scale / weight,
        "output_mean": output_mean,
    }
    return {name: tensor.contiguous().numpy() for name, tensor in tensors.items()}


def _principal_axes(rows: torch.Tensor, count: int) -> Any:
    return torch.svd_lowrank(rows, q=min(2 * count, len(rows)), niter=4)[2][:, :count]


def _learn_metric(x: torch.Tensor, target: torch.Tensor) -> Any:
    """Learn a scale for each input that minimises the leave-one-out error."""
    log_scale = torch.full((x.shape[1],), -5.5, dtype=x.dtype)
    log_scale[:TIMBRE_SIZE] += 1.5
    optimiser = torch.optim.Adam([log_scale.requires_grad_()], lr=0.05)
    for _ in range(_METRIC_STEPS):
        batch = torch.randperm(len(x))[:_METRIC_BATCH]
        inverse = _inverse_kernel(x[batch] * log_scale.exp())
        left_out_errors = inverse @ target[batch] / inverse.diag()[:, None]
        optimiser.zero_grad()
        # The loss is not squared, so that a few outliers cannot dominate the fit.
        left_out_errors.norm(dim=1).mean().backward()
        optimiser.step()
    return log_scale.detach().exp()


def _inverse_kernel(points: torch.Tensor) -> Any:
    distance = torch.cdist(points, points)
    kernel = (1 + distance) * (-distance).exp() + _RIDGE * torch.eye(len(points))
    return torch.cholesky_inverse(torch.linalg.cholesky(kernel))
