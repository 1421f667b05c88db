"""A long search as passes over parts of the cube, so that threads share it and progress shows."""

from capacity.engines.core.team import Team
from capacity.engines.search._search import Search
from capacity.engines.search.schedule import Part, schedule

GUESSING_SPINS = 5
LEAST_SPINS, MOST_SPINS = 6, 12
GLIMPSE_NODES = 5000
# A probe gets this many nodes for each second that the whole search is expected to take.
PROBE_NODES = 300_000


def split(engine: Search, N: int, rows: int) -> list[bytes]:
    return engine.split(min(max(N - engine.swept_spins, LEAST_SPINS), MOST_SPINS), rows)


def probe(team: Team[Search], expected_seconds: float) -> None:
    """Find some best to show at once, and then look for a planted solution."""
    nodes = round(PROBE_NODES * min(max(expected_seconds, 0.1), 20))
    for cube in team.lead.split(0, 0):
        team.lead.work_on(Part(cube, most_nodes=GLIMPSE_NODES))
        team.share([Part(cube, aim=aim, most_nodes=nodes) for aim in team.lead.planted_aims()], 0)


def search_in_parts(team: Team[Search], N: int) -> None:
    subcubes = weights = None
    for looseness, aimed, share in schedule(N):
        if aimed:
            for aim in team.lead.aims():
                share /= 2
                guessed = team.lead.split(GUESSING_SPINS, aim) if aim > team.best else []
                team.share([Part(spins, looseness, aim) for spins in guessed], share)
            continue
        subcubes = split(team.lead, N, team.best + 1) if subcubes is None else subcubes
        share = share if looseness else 1 - team.control.fraction
        nodes = team.share([Part(spins, looseness) for spins in subcubes], share, weights)
        weights = [1 + n for n in nodes]  # a part's nodes in a guess foretell those in the proof


def count_in_parts(team: Team[Search], N: int, rows: int, whole: bool) -> None:
    subcubes = team.lead.split(0, rows) if whole else split(team.lead, N, rows)
    team.share([Part(spins, aim=rows, counting=True) for spins in subcubes])
