"""The two things that can be fitted: the regions of a photo, and objects on a ground."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, NamedTuple

from numpy.random import Generator
from numpy.typing import NDArray

from multiseg_cli.arrays import Floats
from multiseg_cli.engines.swa.learned.layers import Network
from multiseg_cli.engines.swa.parameters import SwaParameters
from multiseg_cli.fit.dataset import Pair
from multiseg_cli.fit.training import BatchLoss
from multiseg_cli.fit.views import Collection, Item
from multiseg_cli.presets import Preset

Matrices = tuple[Floats, ...]


class Subject(NamedTuple, Generic[Item]):
    """``steps`` and ``rates`` are for refining a network, then for a new one.

    ``arrays`` are those of an example that a checkpoint must have been made with. ``fit_scorers``
    gives the merger and the judge from so many views, and ``score`` the measures by name.
    """

    new_network: Callable[[int], Network]
    steps: tuple[int, int]
    rates: tuple[float, float]
    read: Callable[[Pair, SwaParameters], Item]
    arrays: Callable[[Item], Iterable[NDArray[Any]]]
    loss: Callable[[Sequence[Collection[Item]]], BatchLoss]
    fit_scorers: Callable[
        [Network, Sequence[Collection[Item]], SwaParameters, int, Generator],
        tuple[Matrices, Matrices],
    ]
    score: Callable[[Preset, Iterable[Pair]], dict[str, float]]
