"""A character-level CNN on Unicode code points, as it predicts. Needs PyTorch."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import nn

from ...arrays import Ints, softmax
from ...errors import TweetetlError
from ...stages.text import prose
from ..files import Array, within
from ..matrices import sum_by
from .geometry import on_sphere
from .model import CoordinateModel, Located
from .radii import radius_km

# Widths and dilations. Dilation lets the stack see 17 characters, as the phrase filter sees 15.
_ARCHITECTURES = {"phrase": [(15, 1)], "stacked": [(3, 1), (2, 2), (2, 4), (2, 8)]}
_USUAL_FILTERS = {"phrase": 512, "stacked": 256}
_CODES, _EMBEDDING, _HIDDEN = 4096, 24, 512
_MOST_DENSE_WEIGHTS = 200_000_000
_BATCH = 512


@dataclass(frozen=True)
class Design:
    """`encoding` is "embedding", with max-pooling; or "scaled", as published, with no pooling."""

    architecture: str = "phrase"
    head: str = "grid"
    encoding: str = "embedding"
    filters: int | None = None
    max_length: int = 140

    def __post_init__(self) -> None:
        for name, choices in [
            ("architecture", _ARCHITECTURES),
            ("head", ("grid", "regression")),
            ("encoding", ("embedding", "scaled")),
        ]:
            if getattr(self, name) not in choices:
                raise TweetetlError(f"A CNN's {name} is one of {', '.join(choices)}.")
        if not (1 <= self.width <= 1000 and 1 <= self.max_length <= 2000):
            raise TweetetlError("--filters runs from 1 to 1,000, and --max-length from 1 to 2,000.")
        if (
            self.encoding == "scaled"
            and self.width * self.max_length * _HIDDEN > _MOST_DENSE_WEIGHTS
        ):
            raise TweetetlError(
                "With no pooling, that is too large. Lower --filters or --max-length."
            )

    @property
    def width(self) -> int:
        return _USUAL_FILTERS[self.architecture] if self.filters is None else self.filters


def device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def code_points(texts: pa.Array, length: int, use_mentions: bool) -> Array:
    """Texts by positions, lower-cased and padded with zeros."""
    plain = pc.utf8_lower(prose(texts, keep_mentions=use_mentions))
    tidy = pc.binary_join(pc.ascii_split_whitespace(pc.ascii_trim_whitespace(plain)), " ")
    return np.array(tidy.to_pylist(), f"U{length}").view(np.int32).reshape(-1, length)


class Network(nn.Module):  # type: ignore[misc]
    def __init__(self, design: Design, outputs: int) -> None:
        super().__init__()
        self.pooled = design.encoding == "embedding"
        self.embedding = nn.Embedding(_CODES, _EMBEDDING, padding_idx=0) if self.pooled else None
        channels, layers = _EMBEDDING if self.pooled else 1, _ARCHITECTURES[design.architecture]
        self.convolutions = nn.ModuleList()
        for number, (width, dilation) in enumerate(layers, 1):
            filters = design.width if number == len(layers) else max(design.width // 2, 1)
            padding = (width - 1) * dilation
            self.convolutions.append(nn.Conv1d(channels, filters, width, 1, padding, dilation))
            channels = filters
        flat = channels if self.pooled else channels * design.max_length
        self.head = nn.Sequential(
            *(nn.BatchNorm1d(flat), nn.Linear(flat, _HIDDEN), nn.BatchNorm1d(_HIDDEN), nn.ReLU()),
            *(nn.Dropout(0.2), nn.Linear(_HIDDEN, outputs)),
        )

    def forward(self, codes: torch.Tensor) -> torch.Tensor:
        if self.embedding is None:
            x = codes[:, None].clamp(max=255) / 255
        else:
            codes = codes[:, : max(int((codes > 0).sum(1).max()), 1)]
            # Alphabets get a row each. The large scripts above them share the rest.
            shared = _CODES // 2 + codes % (_CODES // 2)
            x = self.embedding(torch.where(codes < _CODES // 2, codes, shared)).transpose(1, 2)
        for convolution in self.convolutions:
            # Each position sees only those before it, so padding cannot change what a text gives.
            x = torch.relu(convolution(x)[..., : codes.shape[1]])
        x = x * (codes > 0)[:, None]
        return self.head(x.max(2).values if self.pooled else x.flatten(1))


def outputs_of(network: Network, codes: Array) -> Array:
    network.eval()
    order = np.argsort((codes > 0).sum(1), kind="stable")
    where = next(network.parameters()).device
    batches = [order[at : at + _BATCH] for at in range(0, len(order), _BATCH)]
    with torch.no_grad():
        parts = [network(torch.from_numpy(codes[rows]).to(where)).cpu().numpy() for rows in batches]
    empty = np.zeros((0, network.head[-1].out_features))
    return np.concatenate(parts or [empty]).astype(float)[np.argsort(order)]


class CnnModel(CoordinateModel):
    @cached_property
    def design(self) -> Design:
        return Design(**self.meta["design"])

    @cached_property
    def network(self) -> Network:
        network = Network(self.design, len(self.arrays["cells"]) or 3)
        try:
            network.load_state_dict(
                {k: torch.tensor(v) for k, v in within("network", self.arrays).items()}
            )
        except RuntimeError as error:
            raise ValueError("its weights do not fit its design") from error
        return network.to(device())

    def _outputs(self, texts: pa.Array) -> Array:
        codes = code_points(texts, self.design.max_length, self.tokeniser.use_mentions)
        return outputs_of(self.network, codes)

    def decode(self, outputs: Array) -> tuple[Array, Array]:
        """Points, and the probability of each one's cell. Regression has none."""
        if not len(cells := self.arrays["cells"]):
            points = self.arrays["centre"] + outputs * self.arrays["spread"]
            return on_sphere(points), np.full(len(outputs), np.nan)
        return cells[outputs.argmax(1)], softmax(outputs).max(1)

    def locate(self, texts: pa.Array, authors: Ints | None = None) -> Located:
        outputs = self._outputs(texts)
        if authors is not None:
            outputs = sum_by(authors, outputs) / np.bincount(authors)[:, None]
        points, confidence = self.decode(outputs)
        return Located(points, radius_km(self.arrays, doubt_of(confidence)), confidence)

    def cell_probabilities(self, text: str) -> tuple[Array, Array]:
        cells = self.arrays["cells"]
        return cells, softmax(self._outputs(pa.array([text])))[0, : len(cells)]


def doubt_of(confidence: Array) -> Array:
    return 1 - np.nan_to_num(confidence)
