"""The layers of the character-level CNN, and how texts are fed to them."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc
import torch
from torch import nn

from ....arrays import whole
from ....errors import TweetetlError
from ....stages.text import prose
from ...files import Array, Arrays
from ...posts import Posts

# Widths and dilations. Dilation lets the stack see 17 characters, as the phrase filter sees 15.
_ARCHITECTURES = {"phrase": [(15, 1)], "stacked": [(3, 1), (2, 2), (2, 4), (2, 8)]}
_USUAL_FILTERS = {"phrase": 512, "stacked": 256}
_CODES, _EMBEDDING, _HIDDEN = 4096, 24, 512
_MOST_DENSE_WEIGHTS = 200_000_000
_BATCH = 512


@dataclass(frozen=True)
class Design:
    """`encoding` is "embedding", with max-pooling; or "scaled", as published, with no pooling."""

    architecture: str
    head: str
    encoding: str
    filters: int | None
    max_length: int

    def __post_init__(self) -> None:
        dense_weights = self.width * self.max_length * _HIDDEN
        if self.encoding == "scaled" and dense_weights > _MOST_DENSE_WEIGHTS:
            raise TweetetlError(
                "With no pooling, it is too large. Lower --filters or --max-length."
            )

    @property
    def width(self) -> int:
        return self.filters or _USUAL_FILTERS[self.architecture]

    def code_points(self, posts: Posts) -> Array:
        """Posts by positions, lower-cased and padded with zeros."""
        texts, length = whole(posts.rows["text"]), self.max_length
        plain = pc.utf8_lower(prose(texts, keep_mentions=posts.tokeniser.use_mentions))
        tidy = pc.binary_join(pc.ascii_split_whitespace(pc.ascii_trim_whitespace(plain)), " ")
        return np.array(tidy.to_pylist(), f"U{length}").view(np.int32).reshape(-1, length)


def device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


class Network(nn.Module):  # type: ignore[misc]
    def __init__(self, design: Design, outputs: int) -> None:
        super().__init__()
        self.design, self.pooled = design, design.encoding == "embedding"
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

    def loaded(self, weights: Arrays) -> "Network":
        """This network, with stored weights, on the device that will run it."""
        try:
            self.load_state_dict({name: torch.tensor(one) for name, one in weights.items()})
        except RuntimeError as error:
            raise ValueError("its weights do not fit its design") from error
        return self.to(device())

    def outputs(self, codes: Array) -> Array:
        """The last layer's values for rows of code points, without training."""
        self.eval()
        order, where = np.argsort((codes > 0).sum(1), kind="stable"), device()
        found = np.zeros((len(codes), self.head[-1].out_features))
        with torch.no_grad():
            for rows in (order[at : at + _BATCH] for at in range(0, len(order), _BATCH)):
                found[rows] = self(torch.from_numpy(codes[rows]).to(where)).cpu().numpy()
        return found
