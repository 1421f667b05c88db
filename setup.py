"""Builds the Cython modules. CAPACITY_CHECKED=1 adds bounds checks and sanitizers."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

CHECKED = os.environ.get("CAPACITY_CHECKED") == "1"
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"] if CHECKED else []
# Python's own flags make signed overflow wrap, which slows indexing and blinds the sanitizer.
OPTIMISATION = ["-fno-wrapv", *(["-O1"] if CHECKED else ["-O3", "-g0"])]
# A fused multiply-add would make the random stream depend on the processor.
ARITHMETIC = ["-ffp-contract=off", "-fno-math-errno"]

extensions = [
    Extension(
        ".".join(source.with_suffix("").parts),
        [str(source)],
        include_dirs=["capacity/engines"],
        depends=[str(header) for header in Path("capacity").rglob("*.h")],
        extra_compile_args=OPTIMISATION + ARITHMETIC + SANITIZERS,
        extra_link_args=SANITIZERS,
    )
    for source in sorted(Path("capacity").rglob("*.pyx"))
]

setup(
    packages=[*find_packages(include=["capacity*"]), "capacity_cli", "capacity_data"],
    package_dir={"capacity_cli": "cli", "capacity_data": "data"},
    package_data={
        "": ["py.typed", "*.pyi"],
        "capacity.presentation": ["templates/*"],
        "capacity_data": ["*.csv", "*.csv.gz", "README.md"],
    },
    include_package_data=False,
    options={"build_ext": {"parallel": True}},
    ext_modules=cythonize(
        extensions,
        build_dir="build/checked" if CHECKED else "build/cython",
        compiler_directives={
            "show_performance_hints": not CHECKED,
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            "cpow": True,
        },
    ),
)
