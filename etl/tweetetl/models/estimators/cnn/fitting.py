"""Train the CNN with Adam, stop when held-out authors stop improving, and survive interruption."""

import math
import zlib
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ....arrays import Flags, Ints, combine
from ....errors import TweetetlError
from ....options import Settings
from ....progress import progress
from ... import files, holdout
from ...files import Array, Arrays, Meta, add_prefix, strip_prefix
from ...geometry import centre_of, grid_cells, medians
from ...posts import Posts
from .network import Design, Network, device

_BATCH, _LEARNING_RATE, _PATIENCE = 128, 3e-3, 2
_VALIDATION_ROWS = 5000
_MOST_CELLS = 50_000


def _batches(codes: Array, rows: Ints, rng: np.random.Generator) -> Iterator[Ints]:
    """The rows in shuffled batches. Like lengths go together, which halves the padding."""
    order = rows[np.argsort((codes[rows] > 0).sum(1) + rng.normal(0, 15, len(rows)))]
    batches = np.array_split(order, -(-len(rows) // _BATCH))
    return (batches[at] for at in rng.permutation(len(batches)))


def _numpy(state: dict[Any, torch.Tensor]) -> Arrays:
    return {str(name): value.detach().cpu().numpy().copy() for name, value in state.items()}


class _Run:
    """All that must survive an interruption. It is saved as a model file is, with no pickle."""

    def __init__(self, network: Network, identity: Meta, checkpoint: Path | None) -> None:
        self.network, self._identity, self._checkpoint = network, identity, checkpoint
        self.optimiser = torch.optim.Adam(network.parameters())
        self.losses: list[float] = []
        self.best: Arrays = {}
        if checkpoint and checkpoint.exists():
            self._resume(*files.load(checkpoint))

    def _resume(self, meta: Meta, arrays: Arrays) -> None:
        if not self._identity.items() <= meta.get("run", {}).items():
            raise TweetetlError(
                f"{self._checkpoint} is from other data or settings. Remove it to start anew."
            )

        def tensors(prefix: str) -> dict[str, torch.Tensor]:
            return {
                name: torch.tensor(array) for name, array in strip_prefix(prefix, arrays).items()
            }

        self.network.loaded(strip_prefix("latest", arrays))
        moments = {at: tensors(f"adam{at}") for at, _ in enumerate(self.network.parameters())}
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})
        self.losses, self.best = meta["losses"], strip_prefix("best", arrays)

    def record(self, loss: float) -> None:
        """End an epoch that had this validation loss."""
        latest = _numpy(self.network.state_dict())
        if not self.losses or loss < min(self.losses):
            self.best = latest
        self.losses.append(loss)
        if self._checkpoint:
            arrays = add_prefix("latest", latest) | add_prefix("best", self.best)
            for at, moments in self.optimiser.state_dict()["state"].items():
                arrays |= add_prefix(f"adam{at}", _numpy(moments))
            files.save(self._checkpoint, {"run": self._identity, "losses": self.losses}, arrays)

    @property
    def stalled(self) -> bool:
        return bool(self.losses) and len(self.losses) - 1 - int(np.argmin(self.losses)) >= _PATIENCE


def _loss(outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    if targets.ndim == 1:
        return torch.nn.functional.cross_entropy(outputs, targets)
    return (outputs - targets).norm(dim=1).mean()  # Distance, not its square: we want the median.


def _epoch(run: _Run, codes: Array, targets: Array, held: Flags, settings: Settings) -> None:
    """One pass over the rows that are not held out, and a record of the loss on those that are."""
    epoch, epochs, seed = len(run.losses), settings["epochs"], settings["seed"]
    where, rng = device(), np.random.default_rng([seed, epoch])
    batches = list(_batches(codes, np.flatnonzero(~held), rng))
    torch.manual_seed(seed + epoch)
    run.network.train()
    with progress(f"Epoch {epoch + 1} of {epochs}", len(batches)) as show:
        for step, batch in enumerate(batches):
            done = (epoch * len(batches) + step + 0.5) / (epochs * len(batches))
            schedule = min(done * 20, math.cos(done * math.pi / 2))
            run.optimiser.param_groups[0]["lr"] = _LEARNING_RATE * schedule
            run.optimiser.zero_grad()
            inputs, wanted = (torch.from_numpy(one[batch]).to(where) for one in (codes, targets))
            _loss(run.network(inputs), wanted).backward()
            run.optimiser.step()
            show(step.__float__)
    outputs = torch.from_numpy(run.network.outputs(codes[held]))
    run.record(float(_loss(outputs, torch.from_numpy(targets[held]))))


def _held_out(authors: Ints, seed: int) -> Flags:
    """A tenth of the rows, by whole authors if that leaves any to learn from."""
    wanted = min(len(authors) // 10, _VALIDATION_ROWS)
    held = holdout.lowest(combine(authors.astype(np.uint64), seed), wanted)
    if not held.any():  # The first author drawn has too many rows. Take the one with fewest.
        held = authors == np.bincount(authors).argmin()
    by_row = holdout.lowest(combine(np.arange(len(authors), dtype=np.uint64), seed), wanted)
    return held if np.count_nonzero(~held) > 1 else by_row


def fit(posts: Posts, settings: Settings) -> tuple[Arrays, Meta, Flags]:
    """The model's arrays, what it adds to its meta, and the mask of the posts that it held out."""
    if len(posts) < 10:
        raise TweetetlError("A CNN needs at least 10 rows.")
    names = "architecture", "head", "characters", "filters", "max_length"
    design, seed = Design(*(settings[name] for name in names)), settings["seed"]
    codes, points, held = design.code_points(posts), posts.labels, _held_out(posts.authors, seed)
    centre = centre_of(points)
    spread = max(float(np.linalg.norm(points - centre, axis=1).mean()), 1e-6)
    cells, targets = points[:0], ((points - centre) / spread).astype(np.float32)
    if design.head == "grid":
        targets = np.unique(grid_cells(points, settings["cell_degrees"]), return_inverse=True)[1]
        cells = medians(points, np.ones(len(points)), targets)
        if len(cells) > _MOST_CELLS:
            raise TweetetlError(f"The data fills over {_MOST_CELLS:,} cells. Raise --cell-degrees.")

    meta: Meta = {"design": asdict(design)} | {
        n: settings[n] for n in ("cell_degrees", "epochs", "seed")
    }
    identity = meta | {"data": zlib.crc32(codes.data, zlib.crc32(points.data))}
    checkpoint, report = settings["checkpoint"], settings["on_epoch"] or (lambda line: None)
    torch.manual_seed(seed)
    network = Network(design, len(cells) or 3).to(device())
    run = _Run(network, identity, checkpoint and Path(checkpoint))
    if run.losses:
        report(f"Resuming after epoch {len(run.losses)}")
    while len(run.losses) < meta["epochs"] and not run.stalled:
        _epoch(run, codes, targets, held, settings)
        report(f"Epoch {len(run.losses)} of {meta['epochs']}: validation loss {run.losses[-1]:.4f}")
    arrays = {"cells": cells, "centre": centre, "spread": np.array(spread)}
    return arrays | add_prefix("network", run.best), meta | {"validation_losses": run.losses}, held
