"""Check stored summaries that rest on users' code, by computing their first replicates again.

A key covers the code, but not a file or an environment variable that the code reads. So the summary of a few first
replicates, the *probe*, is stored beside each such result, which is reused only while the probe comes out the same.
"""

from collections import defaultdict
from collections.abc import Iterator

from sim.montecarlo.job import Job
from sim.montecarlo.tally import Tally
from sim.runtime.store import Probe, Store
from sim.support.identity import holds_users_code

# A probe is a hundredth of a long run, and up to a twenty-fifth of a short one.
_FEWEST_REPLICATES = 16
_ENOUGH_REPLICATES = 1000


def probes_of(tally: Tally, store: Store) -> Iterator[Tally]:
    """A tally for each length that the job's probes have. A stored probe keeps its length."""
    job = tally.job
    first_count = tally.next_count()
    if not first_count:
        return
    wanted = max(_FEWEST_REPLICATES, first_count // 100, min(first_count // 25, _ENOUGH_REPLICATES))
    usual = min(wanted, first_count, job.step)
    by_length = defaultdict(list)
    for place in places_to_probe(job):
        stored = store.probe(job.keys[place])
        by_length[stored.length if stored else usual].append(place)
    for length, places in by_length.items():
        probe = Tally(job.part(places, length), pilot=tally.pilot)
        probe.aim(length, None)
        yield probe


def places_to_probe(job: Job) -> list[int]:
    """The places of the measurements that rest on users' code."""
    cell = job.cell
    is_users_model = holds_users_code(
        [cell.task, cell.population, cell.prior, cell.noise, cell.noise_levels, job.learner]
    )
    is_users = [is_users_model or holds_users_code(method) for method in job.methods]
    own_measures = {statistic.name for statistic in job.statistics if holds_users_code(statistic)}
    return [
        place
        for place, (statistic, method) in enumerate(job.measurements)
        if statistic.name in own_measures or any(is_users[used] for used in statistic.methods_used(method))
    ]


def verify(probe: Tally, store: Store) -> None:
    """Have the store drop whatever this finished probe does not bear out."""
    for place, (key, (statistic, _)) in enumerate(zip(probe.job.keys, probe.job.measurements, strict=True)):
        store.verify(key, Probe(probe.replicates, statistic.stored(probe.finished(place))))
