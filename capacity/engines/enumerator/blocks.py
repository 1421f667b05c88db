"""A count as ranges of blocks, so that threads share it and progress shows."""

from capacity._enumerate import Enumerator
from capacity.engines.core.team import Team

BLOCKS_A_PART = 128
MOST_PARTS = 256


def count_blocks(team: Team[Enumerator]) -> None:
    blocks = team.lead.blocks
    size = max(min(blocks, BLOCKS_A_PART), blocks // MOST_PARTS)
    parts = [range(first, first + size) for first in range(0, blocks, size)]
    team.share(parts, name="enumeration")
