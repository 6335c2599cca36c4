"""Runs shards on Dask distributed, which schedules them and runs a lost worker's again."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from distributed import Client, KilledWorker, LocalCluster, as_completed

from qverify._shards import Outcome, Shard, run_shard

LOOPBACK = "127.0.0.1"
RETRIES = 2
SECONDS_FOR_FIRST_WORKER = 600


class Cluster:
    def __init__(self, client: Client) -> None:
        self.client = client

    def threads(self) -> int:
        return sum(self.client.nthreads().values()) or 1

    def run(self, shards: list[Shard]) -> list[Outcome]:
        """Raises ValueError as soon as one is refused, or keeps ending its worker."""
        futures = self.client.map(run_shard, shards, pure=False, retries=RETRIES)
        outcomes = {}
        try:
            for future in as_completed(futures):
                outcome = outcomes[future.key] = future.result()
                if outcome.status == 2:
                    raise ValueError(outcome.errors.removeprefix("qverify: "))
                print(f"{len(outcomes)} of {len(shards)} shards are done", file=sys.stderr)
        except KilledWorker as error:
            raise ValueError(f"a shard lost every worker that ran it: {error}") from error
        return [outcomes[future.key] for future in futures]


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
    with ExitStack() as stack:
        address = scheduler or stack.enter_context(local_cluster(workers))
        client = stack.enter_context(Client(address))
        if not client.nthreads():
            print("waiting for a worker", file=sys.stderr)
        client.wait_for_workers(workers or 1, timeout=SECONDS_FOR_FIRST_WORKER)
        yield Cluster(client)
