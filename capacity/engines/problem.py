"""One instance, handed to the engine that suits what is asked."""

from collections.abc import Callable
from dataclasses import dataclass, field

from capacity._enumerate import Enumerator
from capacity.engines._engine import Control, Engine
from capacity.engines._rows import Rows
from capacity.engines.limits import MAX_COUNTING_N, resolve_kernel
from capacity.engines.team import Progress, Team
from capacity.errors import InputError

BLOCKS_A_PART = 64
MOST_PARTS = 4096


@dataclass
class Problem:
    N: int
    new_rows: Callable[[], Rows]
    threads: int = 1
    progress: Progress | None = None
    control: Control = field(default_factory=Control)

    def enumerate(self, collect_at: int = -1, keep: bool = False) -> Team[Engine]:
        if self.N > MAX_COUNTING_N:
            raise InputError(f"N ends at {MAX_COUNTING_N}")
        self.control.restart()
        engines = [Enumerator(self.new_rows(), resolve_kernel(), self.control)]
        blocks = engines[0].blocks
        parts = min(max(1, blocks // BLOCKS_A_PART), MOST_PARTS)
        for _ in range(1, min(parts, self.threads)):
            engines.append(Enumerator(self.new_rows(), resolve_kernel(), self.control))
        for engine in engines:
            engine.collect_solutions(collect_at, keep)
        team = Team(engines, self.control, self.progress)
        size = blocks // parts
        team.share(
            lambda engine, k: engine.count_blocks(k * size, (k + 1) * size), [1 / parts] * parts
        )
        return team
