"""Training the predictor that `engines.kokoro.statistics.Predictor` evaluates."""

from typing import Any

import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn.functional import silu

from engines.kokoro.layout import Floats

_BATCH = 256


class _Network(nn.Module):  # type: ignore[misc]
    def __init__(self, inputs: int, width: int, rank: int) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, rank)
        self.first = nn.Linear(inputs, width)
        self.second = nn.Linear(width, width)
        self.third = nn.Linear(width, rank)

    def forward(self, x: torch.Tensor) -> Any:
        return self.linear(x) + self.third(silu(self.second(silu(self.first(x)))))


def fit(
    summaries: Floats,
    statistics: Floats,
    sensitivity: Floats,
    device: str,
    rank: int = 256,
    width: int = 512,
    epochs: int = 300,
) -> dict[str, NDArray[Any]]:
    """The arrays of a predictor file.

    Each statistic is scaled by its effect on the sound, so the basis and the network spend
    their size where an error would be heard.
    """
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    x, y, effect = (torch.tensor(a, device=device) for a in (summaries, statistics, sensitivity))
    input_mean, input_deviation = x.mean(0), x.std(0) + 1e-3
    x = (x - input_mean) / input_deviation
    output_mean, weight = y.mean(0), (effect + 1e-3 * effect.median()).sqrt()
    y = (y - output_mean) * weight

    rank = min(rank, len(y))
    basis = torch.svd_lowrank(y, q=min(2 * rank, len(y)), niter=4)[2][:, :rank]
    coordinates = y @ basis
    # Halfway to unit variance: the small coordinates train as fast, and the large count more.
    coordinate_scale = (coordinates.std(0) * coordinates.std(0).median()).sqrt()
    network = _Network(x.shape[1], width, rank).to(device)
    _train(network, x, coordinates, coordinate_scale, epochs)

    row_scale = basis.abs().amax(1).clamp(min=1e-12) / 127
    tensors = {
        "input_mean": input_mean,
        "input_deviation": input_deviation,
        **{name: value.half() for name, value in network.state_dict().items()},
        "coordinate_scale": coordinate_scale,
        "basis": (basis / row_scale[:, None]).round().to(torch.int8),
        "output_scale": row_scale / weight,
        "output_mean": output_mean,
    }
    return {name: tensor.contiguous().cpu().numpy() for name, tensor in tensors.items()}


def _train(
    network: nn.Module, x: torch.Tensor, target: torch.Tensor, scale: torch.Tensor, epochs: int
) -> None:
    batches = max(len(x) // _BATCH, 1)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, epochs * batches, pct_start=0.1)
    for _ in range(epochs):
        for batch in torch.randperm(len(x), device=x.device).tensor_split(batches):
            # Distance, not its square: a few odd utterances must not decide the fit.
            loss = (network(x[batch]) * scale - target[batch]).norm(dim=1).mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
