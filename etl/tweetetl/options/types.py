"""The kinds of value that name an input, for annotations. Nothing heavy is imported to run."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from tweetetl_gazetteer import Areas, Gazetteer, Region

PathLike = str | os.PathLike[str]
Data: TypeAlias = "pd.DataFrame | pa.Table | PathLike | Sequence[PathLike]"
GazetteerLike: TypeAlias = "Gazetteer | Data"
RegionLike: TypeAlias = "Region | PathLike"
AreasLike: TypeAlias = "Areas | pd.DataFrame | Mapping[str, Any] | PathLike"
ModelLike: TypeAlias = Any  # A trained model, which is of a higher layer, or its path.
WordList = PathLike | Iterable[str] | None
