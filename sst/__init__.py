"""Text sentiment transfer: corpora, noising, models, training and scoring."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sst.transfer import Transfer

__version__ = "0.1.0"


def load(folder: str | Path, precision: str = "auto") -> "Transfer":
    """A finished run's model, to call as `model("The soup was cold.", to="positive")`."""
    from sst.transfer import Transfer  # `launch` imports this package, and must start quickly

    return Transfer(folder, precision)
