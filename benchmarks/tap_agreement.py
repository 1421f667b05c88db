"""How closely AMP follows state evolution, and TAP the exact solutions, at κ = 0.

Run: python benchmarks/tap_agreement.py
"""

import pandas as pd

import capacity
from capacity import theory

MATRICES = 30
SMALL_INSTANCES = 100


def main() -> None:
    for rows in 1000, 1666:
        matrices = (capacity.instance(2000, trial, rows) for trial in range(MATRICES))
        ends = pd.concat(theory.amp(G, adaptive=False, steps=40).history.tail(1) for G in matrices)
        print(f"Iteration (16), N = 2000, M = {rows}, step 40, {MATRICES} matrices")
        for name in "q", "psi", "free_energy":
            values, predicted = ends[name], ends[f"se_{name}"].iloc[0]
            mean, error = values.agg(["mean", "sem"])
            print(f"  {name:12}{mean:.4f} ± {error:.4f}, predicted {predicted:.4f}")

    bridges = [capacity.bridge(capacity.instance(20, t, 10)) for t in range(SMALL_INSTANCES)]
    cosines = pd.Series([bridge.cosine for bridge in bridges])
    gaps = pd.Series([bridge.run.free_energy - bridge.entropy for bridge in bridges])
    print(f"The bridge, N = 20, M = 10, {SMALL_INSTANCES} matrices")
    print(f"  converged   {sum(bridge.run.converged for bridge in bridges)}")
    print(f"  cosine      mean {cosines.mean():.3f}, least {cosines.min():.3f}")
    print(f"  (ℱ − log Z)/N  mean {gaps.mean():.4f}, deviation {gaps.std():.4f}")


if __name__ == "__main__":
    main()
