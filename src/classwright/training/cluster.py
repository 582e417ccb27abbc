"""Units of work on a Dask cluster."""

import atexit
import hashlib
import pickle
import warnings
from collections.abc import Callable
from importlib import metadata
from itertools import cycle
from typing import Any

from classwright import __version__
from classwright.errors import InputError
from classwright.extras import needs_extra

with needs_extra("cluster"):
    import distributed

CONNECT_SECONDS = 10
WORKER_SECONDS = 60


class Cluster:
    def __init__(self, client: Any) -> None:
        self.client = client
        self._sent: dict[str, Any] = {}  # the last call's shared data, which the next one mostly needs again

    @property
    def threads(self) -> int:
        return len(self._slots())

    def submitter(self, function: Callable[..., Any], shared: tuple[Any, ...]) -> Callable[[Any], Any]:
        """Makes a task into the future of `function(*shared, task)`.

        Shared data is the result of a task of its own. Each worker fetches it once, and unlike scattered
        data it outlives every worker, because the scheduler can run that task again.
        """
        # Sent as bytes, which the scheduler neither searches for keys nor has to import JAX to open.
        parcels = [pickle.dumps(item) for item in shared]
        keys = [hashlib.sha256(parcel).hexdigest() for parcel in parcels]
        slots = cycle(self._slots())
        self._check_versions()
        self._sent = sent = {
            key: self._sent.get(key) or self._submit(pickle.loads, parcel)
            for key, parcel in zip(keys, parcels, strict=True)
        }
        data = [sent[key] for key in keys]
        # Left to itself, the scheduler would crowd the units onto the worker that has the data first.
        return lambda task: self._submit(
            _unit, pickle.dumps((function, task)), *data, workers=next(slots), allow_other_workers=True
        )

    def _check_versions(self) -> None:
        """Dask waits for ever on a worker that cannot import a task."""
        found = self.client.run(metadata.version, "classwright", on_error="return")
        for worker, version in found.items():
            if version != __version__ and not isinstance(version, OSError):  # OSError: it has just died
                raise InputError(
                    f"The worker {worker} does not have Classwright {__version__}. Install it there."
                )

    def _submit(self, function: Callable[..., Any], *arguments: Any, **placement: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(function, *arguments, pure=False, **placement)

    def _slots(self) -> list[str]:
        """Each worker's address once for each of its threads, the workers taking turns."""
        try:
            self.client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            address = self.client.scheduler.address
            raise InputError(f"The cluster has no worker. Start one with: dask worker {address}") from None
        threads = self.client.nthreads()
        return [name for turn in range(max(threads.values())) for name in threads if turn < threads[name]]


_clusters: dict[Any, Cluster] = {}


def connect(where: "str | distributed.Client") -> Cluster:
    """The cluster at an address or behind a client. One connection serves the whole process."""
    if where not in _clusters or _clusters[where].client.status != "running":
        _clusters[where] = Cluster(_client(where) if isinstance(where, str) else where)
    return _clusters[where]


def _client(address: str) -> Any:
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and give "
            "--cluster the address that it prints, such as tcp://127.0.0.1:8786."
        ) from error
    atexit.register(client.close)
    return client


def _unit(parcel: bytes, *shared: Any) -> Any:
    function, task = pickle.loads(parcel)
    return function(*shared, task)
