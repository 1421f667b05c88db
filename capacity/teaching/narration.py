"""What both demos say. Each sentence is chosen by the numbers that it stands beside."""

import math
import re
from dataclasses import dataclass

import numpy as np

from capacity.teaching.lesson import Lesson, shared_histogram

SURVIVORS_SHOWN = 6
FEW = 0.25  # a share of the instances


def _unbroken(text: str) -> str:
    """With no line break inside a formula."""
    return re.sub(" ([=≥×±]) ", "\N{NO-BREAK SPACE}\\1\N{NO-BREAK SPACE}", text)


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


@dataclass(frozen=True)
class Narration:
    """The sentences, in the order in which they are said."""

    lesson: Lesson

    @property
    def perceptron(self) -> str:
        N = self.lesson.walk.N
        return _unbroken(
            "An Ising perceptron is a neuron whose N weights, or spins, are each +1 or −1. "
            f"With N = {N} it has {2**N:,} configurations x, the corners of a cube."
        )

    @property
    def rows(self) -> str:
        return _unbroken(
            "Each pattern that it must store is a constraint: a row g of N random Gaussian "
            "numbers, which asks that the weighted sum ⟨g,x⟩ ≥ κ√N. "
            f"Here the margin is κ = {str(self.lesson.walk.kappa).replace('-', '−')}. "
            "One draw of the rows is an instance."
        )

    @property
    def counting(self) -> str:
        p = self.lesson.walk.pass_probability
        kept, law = ("half", "2^(N−M)") if p == 0.5 else (f"{p:.1%}", f"2^N × {p:.3f}^M")
        return _unbroken(
            "Z(M) counts the solutions, the x that satisfy the first M rows. "
            f"A row keeps {kept} of them on average, so the expected count is {law}."
        )

    @property
    def outcome(self) -> str:
        N, M_N = self.lesson.walk.N, self.lesson.walk.M_N
        return _unbroken(
            f"Row {M_N + 1} leaves nothing, so this instance holds M_N = {_counted(M_N, 'row')}, "
            f"and its capacity is M_N/N = {M_N / N:.3f} rows per spin."
        )

    @property
    def last(self) -> str:
        Z = len(self.lesson.walk.survivors)
        if Z > SURVIVORS_SHOWN:
            return f"These are {SURVIVORS_SHOWN} of its last {Z:,} survivors:"
        return "This is its last survivor:" if Z == 1 else f"These are its last {Z} survivors:"

    @property
    def survivors(self) -> list[str]:
        shown = self.lesson.walk.survivors[:SURVIVORS_SHOWN]
        return ["".join(x) for x in np.where(shown > 0, "+", "−")]

    @property
    def repeating(self) -> str:
        return (
            "Other random rows give another capacity. These are the capacities of "
            f"{len(self.lesson.ensembles[0].M_N):,} instances at each of three sizes."
        )

    @property
    def sharpening(self) -> str:
        ensembles = self.lesson.ensembles
        first, last = ensembles[0], ensembles[-1]
        edges, shares = shared_histogram(self.lesson)
        text = (
            f"The spread, or standard deviation, goes from {first.spread:.3f} at N = {first.N} to "
            f"{last.spread:.3f} at N = {last.N}. Very large instances all hold much the same "
            "α = M/N."
        )
        if beyond := sum(
            round((1 - share.sum()) * len(each.M_N))
            for each, share in zip(ensembles, shares, strict=True)
        ):
            text += f" Not drawn: {_counted(beyond, 'instance')} at {edges[-1]:g} or more."
        return _unbroken(text)

    @property
    def guess(self) -> str:
        return f"{round(self.lesson.annealed, 3):g}"

    @property
    def stopping(self) -> str:
        return _unbroken(
            f"The expected count falls to one solution at α = {self.guess}, so that is the natural "
            "guess for the capacity. Stop the same instances at the last row where at least one "
            "solution is still expected:"
        )

    @property
    def stopped(self) -> list[dict[str, object]]:
        return [
            {
                "N": each.N,
                "M": each.M,
                "expected Z": f"{each.expected:.2f}",
                "mean Z": f"{each.Z.mean():.2f}",
                "have a solution": f"{(each.Z > 0).mean():.0%}",
                "largest Z": int(each.Z.max()),
            }
            for each in self.lesson.ensembles
        ]

    @property
    def luck(self) -> str:
        largest = self.lesson.ensembles[-1]
        Z, solvable = np.sort(largest.Z), (largest.Z > 0).mean()
        if solvable < FEW:
            who = (
                f"only {solvable:.0%} of the instances have a solution, and these lucky few carry "
                "the whole average, which makes the measured mean noisy"
            )
        else:
            who = (
                f"{solvable:.0%} of the instances still have a solution, but the luckiest tenth "
                f"hold {Z[-len(Z) // 10 :].sum() / Z.sum():.0%} of all the solutions"
            )
        return _unbroken(
            f"At N = {largest.N}, {who}. Survivors resemble each other, so a new row tends to "
            "spare or kill them together. The typical count therefore falls faster than the "
            "expected one."
        )

    @property
    def bound(self) -> str:
        text = f"So as N grows without end, the guess α = {self.guess} is only an upper bound."
        if above := [each.N for each in self.lesson.ensembles if each.mean > self.lesson.annealed]:
            sizes = " and ".join(f"N = {N}" for N in above)
            text += f" It does not bind small instances, which on average exceed it at {sizes}."
        return _unbroken(text)

    @property
    def limit(self) -> str:
        alpha_star, largest = self.lesson.alpha_star, self.lesson.ensembles[-1]
        mean, error = largest.mean, largest.spread / math.sqrt(len(largest.M_N))
        if abs(mean - alpha_star) <= 2 * error:
            verdict = "agrees with it within two standard errors"
        else:
            verdict = f"is still {'above' if mean > alpha_star else 'below'} that limit"
        return _unbroken(
            "Krauth and Mézard (1989) predicted the typical count. It reaches one at "
            f"α⋆ = {alpha_star:.3f}, which is the capacity of a very large perceptron. The mean at "
            f"N = {largest.N}, {mean:.3f} ± {error:.3f}, {verdict}."
        )
