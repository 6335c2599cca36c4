"""Runs shards on Dask distributed, which schedules them and runs a lost worker's again."""

import itertools
import logging
import os
import sys
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager

import dask.config
from distributed import Client, KilledWorker, LocalCluster, as_completed

from qverify._parcels import Parcel
from qverify._shards import Outcome, Shard, run_shard

LOOPBACK = "127.0.0.1"
RETRIES = 2
SECONDS_FOR_FIRST_WORKER = 600


class Cluster:
    def __init__(self, client: Client) -> None:
        self.client = client

    def threads(self) -> int:
        return sum(self.client.nthreads().values()) or 1

    def variables(self) -> set[str]:
        """The names of those that Dask sets, by this machine's settings or by a worker's."""
        return variables_set_by_dask().union(*self.client.run(variables_set_by_dask).values())

    def run(self, shards: list[Shard]) -> Iterator[tuple[int, Outcome]]:
        """Each shard's index and outcome, as it ends. One that is lost has status 2."""
        futures = self.client.map(run_shard, shards, pure=False, retries=RETRIES)
        ended = itertools.count(1)
        for future in as_completed(futures):
            try:
                outcome = future.result()
            except Exception as error:  # Dask has a kind for each way to lose a machine.
                outcome = Outcome(2, why_lost(error), b"", Parcel({}))
            else:
                print(f"{next(ended)} of {len(shards)} shards have ended", file=sys.stderr)
            yield futures.index(future), outcome


def why_lost(error: Exception) -> str:
    if isinstance(error, CancelledError):
        return "the scheduler was lost, or cancelled a shard"
    if isinstance(error, KilledWorker):
        return f"a shard lost every worker that ran it: {error}"
    return f"a shard was lost: {error}"


def variables_set_by_dask() -> set[str]:
    nanny = dask.config.get("distributed.nanny")
    own = {"DASK_INTERNAL_INHERIT_CONFIG", "PYTHONHASHSEED"}
    return {*own, *dask.config.get("pre-spawn-environ", config=nanny), *nanny["environ"]}


def local_cluster(workers: int | None) -> LocalCluster:
    return LocalCluster(
        n_workers=workers or len(os.sched_getaffinity(0)),
        threads_per_worker=1,
        host=LOOPBACK,
        # Dask serves HTTP even without a dashboard, and by default on every interface.
        dashboard_address=f"{LOOPBACK}:0",
        worker_dashboard_address=f"{LOOPBACK}:0",
        scheduler_kwargs={"dashboard": False},
        dashboard=False,
        silence_logs=logging.CRITICAL,
    )


@contextmanager
def connected(scheduler: str | None, workers: int | None) -> Iterator[Cluster]:
    # It would log each attempt to reach a lost scheduler, with a traceback.
    logging.disable(logging.ERROR)
    with ExitStack() as stack:
        address = scheduler or stack.enter_context(local_cluster(workers))
        client = stack.enter_context(Client(address))
        if not client.nthreads():
            print("waiting for a worker", file=sys.stderr)
        client.wait_for_workers(workers or 1, timeout=SECONDS_FOR_FIRST_WORKER)
        yield Cluster(client)
