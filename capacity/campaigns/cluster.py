"""Batches solved on a Dask cluster, which runs a lost worker's share again by itself."""

import logging
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from capacity.engines.batches import Control
from capacity.errors import CapacityError, InputError
from capacity.model import instances

from .workers import Task, Timed, Workers, solve_task

CONNECT_SECONDS = 5
FAREWELL_SECONDS = 0.3
RECOUNT_SECONDS = 2.0

# On a worker: the campaign that each running batch belongs to, and those that have stopped.
_running: dict[Control, str] = {}
_stopped: set[str] = set()


def _stream_version() -> int:
    return instances.STREAM_VERSION


def _check_stream(worker: str, theirs: int, ours: int) -> None:
    if theirs != ours:
        raise CapacityError(
            f"worker {worker} has stream version {theirs}, not {ours}, and would draw other "
            "instances; install the same release of ising-capacity on every machine"
        )


def _solve_on_worker(task: Task, campaign: str, stream_version: int) -> Timed:
    from distributed import get_worker

    # A worker may have joined since the campaign checked them all.
    _check_stream(get_worker().address, _stream_version(), stream_version)
    control = Control()
    _running[control] = campaign
    if campaign in _stopped:
        control.stop()
    try:
        return solve_task(task, control)
    finally:
        del _running[control]


def _stop_on_worker(campaign: str) -> None:
    """Dask can forget a running task, but not end it."""
    _stopped.add(campaign)
    for control, owner in list(_running.items()):
        if owner == campaign:
            control.stop()


def _cluster_error(error: BaseException) -> CapacityError:
    if isinstance(error, CapacityError):
        return error
    cause = getattr(error, "reason", None) or f"{type(error).__name__}: {error}".splitlines()[0]
    return CapacityError(f"the cluster failed: {cause}")


class _Cluster:
    batch_seconds = 1.0
    can_share_a_trial = False

    def __init__(self, client: Any) -> None:  # noqa: ANN401 (distributed has no annotations)
        self._client = client
        self._campaign = uuid.uuid4().hex
        self._threads, self._recount_at = 0, 0.0
        self._unfinished: set[Any] = set()

    def check_workers(self) -> None:
        for worker, version in self._client.run(_stream_version, on_error="return").items():
            if isinstance(version, OSError):
                continue  # It is lost, not wrong.
            if isinstance(version, BaseException):
                raise CapacityError(f"worker {worker} cannot run ising-capacity: {version!r}")
            _check_stream(worker, version, _stream_version())

    def threads(self) -> int:
        if time.monotonic() > self._recount_at:
            try:
                self._threads = sum(self._client.nthreads().values())
            except Exception as error:
                raise _cluster_error(error) from error
            self._recount_at = time.monotonic() + RECOUNT_SECONDS
        return self._threads

    def submit(self, task: Task, control: Control) -> Future[Timed]:
        result: Future[Timed] = Future()

        def relay(remote: Any) -> None:  # noqa: ANN401
            try:
                result.set_result(remote.result())
            except BaseException as error:
                result.set_exception(_cluster_error(error))
            self._unfinished.discard(remote)

        try:
            remote = self._client.submit(
                _solve_on_worker, task, self._campaign, _stream_version(), pure=False
            )
        except Exception as error:
            raise _cluster_error(error) from error
        self._unfinished.add(remote)
        remote.add_done_callback(relay)
        return result

    def abandon(self) -> None:
        """As far as the cluster still answers, frees its workers from batches no longer wanted."""
        if self._unfinished:
            with suppress(Exception):
                self._client.sync(self._cancel, callback_timeout=FAREWELL_SECONDS)

    async def _cancel(self) -> None:
        await self._client.cancel(list(self._unfinished), asynchronous=True)
        await self._client.run(_stop_on_worker, self._campaign, on_error="ignore")


def _connect(address: str) -> Any:  # noqa: ANN401
    try:
        from distributed import Client, Security
        from distributed.comm.addressing import get_address_host_port
    except ImportError:
        raise InputError("a scheduler needs Dask: pip install 'ising-capacity[cluster]'") from None
    # A Client that meets either of these two faults itself hangs on its way out.
    if address.startswith("tls://") and not Security().tls_ca_file:  # type: ignore[no-untyped-call, attr-defined]
        raise InputError(f"{address} needs certificates: set distributed.comm.tls in Dask's config")
    try:
        get_address_host_port(address)
    except ValueError:
        raise InputError(
            f"a scheduler's address must be like tcp://host:8786, not {address!r}"
        ) from None
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None


@contextmanager
def _without_logged_tracebacks() -> Iterator[None]:
    """A lost scheduler reaches us as an error, but Dask also logs each failed send and retry."""

    def keep(record: logging.LogRecord) -> bool:
        return not record.exc_info

    with ExitStack() as stack:
        for handler in logging.getLogger("distributed").handlers:
            handler.addFilter(keep)
            stack.callback(handler.removeFilter, keep)
        yield


@contextmanager
def cluster_workers(address: str) -> Iterator[Workers]:
    client = _connect(address)
    cluster = _Cluster(client)
    with _without_logged_tracebacks():
        try:
            cluster.check_workers()
            yield cluster
        finally:
            cluster.abandon()
            with suppress(OSError):
                client.close(timeout=FAREWELL_SECONDS)
