"""A long search as passes over parts of the cube, so that threads share it and progress shows."""

from capacity._search import Search
from capacity.engines.team import Team

GUESSING_SPINS = 5
LEAST_SPINS, MOST_SPINS = 6, 12
# The shares of the time that the two guessing passes take, roughly.
FIRST_SHARE, SECOND_SHARE = 0.06, 0.15
GLIMPSE_NODES = 5000
# A probe gets this many nodes for each second that the whole search is expected to take.
PROBE_NODES = 300_000


def split(engine: Search, N: int, rows: int) -> list[bytes]:
    return engine.split(min(max(N - engine.swept_spins, LEAST_SPINS), MOST_SPINS), rows)


def probe(team: Team[Search], expected_seconds: float) -> None:
    """Find some best to show at once, and then look for a planted solution."""
    team.engines[0].probe(0, GLIMPSE_NODES)
    aims = list(team.engines[0].planted_aims())
    nodes = round(PROBE_NODES * min(max(expected_seconds, 0.1), 20))

    def try_aim(engine: Search, k: int) -> None:
        if aims[k] > team.control.best:
            engine.probe(aims[k], nodes)

    team.share(try_aim, [0.0] * len(aims))


def _guess(team: Team[Search], aim: int, share: float) -> None:
    parts = team.engines[0].split(GUESSING_SPINS, aim)
    team.share(
        lambda engine, k: engine.improve_within(parts[k], engine.first_looseness, aim),
        [share / len(parts) for _ in parts],
    )


def search_in_parts(team: Team[Search], N: int) -> None:
    lead = team.engines[0]
    for attempt, aim in enumerate(lead.aims(), start=1):
        if aim > team.best:
            _guess(team, aim, FIRST_SHARE / 2**attempt)

    parts = split(lead, N, team.best + 1)
    nodes = [1] * len(parts)

    def guess_again(engine: Search, k: int) -> None:
        before = engine.nodes
        engine.improve_within(parts[k], engine.second_looseness)
        nodes[k] += engine.nodes - before

    if lead.second_looseness:
        team.share(guess_again, [SECOND_SHARE / len(parts) for _ in parts])
    # A part's nodes in the guess foretell its share of the proof.
    left, total = 1 - team.control.fraction, sum(nodes)
    team.share(lambda e, k: e.improve_within(parts[k], 0), [left * n / total for n in nodes])
