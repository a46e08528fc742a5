"""Skylines of a million rows beside moocore, and look-ups in a skycube beside computing each from the table."""

import json
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from harness import Bench, Row, go_build, main, print_table, run_once
from numpy.typing import NDArray

ROWS = 1_000_000
Points: TypeAlias = NDArray[np.float64]


def independent(dims: int) -> Points:
    """Return points that are uniform in the unit cube."""
    return np.random.default_rng(dims).random((ROWS, dims))


def anticorrelated(dims: int) -> Points:
    """Return points of the unit cube whose means are normal about 0.5, with a deviation of 0.05."""
    random = np.random.default_rng(dims)
    points = random.random((2 * ROWS, dims))
    points += random.normal(0.5, 0.05, (2 * ROWS, 1)) - points.mean(axis=1, keepdims=True)
    inside: Points = points[((points >= 0) & (points < 1)).all(axis=1)]
    return inside[:ROWS]


def names(dims: int) -> list[str]:
    """Return the criteria's names."""
    return [f"c{i}" for i in range(dims)]


def write(points: Points, path: Path) -> None:
    """Write points and an id with pyarrow's defaults."""
    columns = dict(zip(names(points.shape[1]), points.T, strict=True))
    pq.write_table(pa.table({"id": np.arange(len(points)), **columns}), path)


SHAPES = {"independent": independent, "anticorrelated": anticorrelated}


def make(shape: str, dims: int, path: Path) -> None:
    """Write a table of one of the shapes."""
    write(SHAPES[shape](dims), path)


def skyline(shape: str, dims: int, bench: Bench) -> Iterator[Row]:
    """Time a skyline from file to file, and check that both sides give the same rows."""
    table = bench.input(f"skyline-{shape}-{dims}.parquet", partial(make, shape, dims))
    ours, theirs = bench.data / "skyline-ours.parquet", bench.data / "skyline-theirs.parquet"
    criteria = ",".join(names(dims))
    timings = bench.race(
        {
            "ours": bench.skybeam("skyline", table, "--min", criteria, output=ours),
            "theirs": bench.python("skyline_peer.py", table, criteria, output=theirs),
        }
    )
    found = pq.read_table(ours)
    if not found.equals(pq.read_table(theirs)):
        raise SystemExit(f"the skylines of {table} differ")
    yield Row(f"{dims} {shape} criteria, {len(found):,} rows out", timings["ours"], "moocore", timings["theirs"])


def fronts(bench: Bench) -> Iterator[Row]:
    """Time tables in which no row beats another, at two sizes. They have no peer, so this prints its own table."""

    def plane(rows: int, opposed: int, others: int, path: Path) -> None:
        points = np.random.default_rng(opposed).random((rows, opposed + others))
        points[:, :opposed] -= points[:, :opposed].mean(axis=1, keepdims=True)
        write(points, path)

    def cells(opposed: int, others: int) -> Iterator[str]:
        yield f"{opposed} + {others}"
        for rows in (ROWS // 5, 2 * ROWS):
            table = bench.input(f"front-{opposed}-{others}-{rows}.parquet", partial(plane, rows, opposed, others))
            ours = bench.data / "skyline-ours.parquet"
            yield str(bench.time(bench.skybeam("skyline", table, "--min", ",".join(names(opposed + others)), output=ours)))
            if pq.read_metadata(ours).num_rows != rows:
                raise SystemExit(f"the skyline of {table} lacks rows")

    shapes = [(2, 0), (3, 0), (4, 0), (6, 0), (8, 0), (2, 6), (3, 3)]
    print_table(["Criteria", "200,000 rows", "2M rows"], (cells(*shape) for shape in shapes))
    return iter(())


def measured(spread: float) -> Points:
    """Return 20 measurements, to two decimals, of a normal quantity of deviation 1, with normal errors of a spread."""
    random = np.random.default_rng(20)
    return np.round(random.normal(size=(ROWS, 1)) + random.normal(0, spread, (ROWS, 20)), 2)


def digits() -> Points:
    """Return 100,000 rows of 20 independent digits, among which there are few dependencies."""
    return np.random.default_rng(20).integers(0, 10, (ROWS // 10, 20)).astype(np.float64)


def uniform() -> Points:
    """Return 100,000 rows of 20 independent criteria, each of which is a key."""
    return np.random.default_rng(20).random((ROWS // 10, 20))


# Each table, and how many subspaces to ask for.
CUBES: dict[str, tuple[Callable[[], Points], int]] = {
    "errors-0.5": (partial(measured, 0.5), 1000),
    "errors-1": (partial(measured, 1.0), 1000),
    "errors-1.5": (partial(measured, 1.5), 50),
    "digits": (digits, 50),
    "uniform": (uniform, 50),
}


def skycube(kind: str, bench: Bench) -> Iterator[Row]:
    """Build a cube and time queries. Those are no processes, so this prints its own row."""
    points, queries = CUBES[kind]
    table = bench.input(f"skycube-{kind}.parquet", lambda path: write(points(), path))
    cube, program = bench.data / "cube", go_build("./bench/skycube", bench.data / "skycube")
    built = run_once(bench.skybeam("skycube", table, "--min", ",".join(names(20)), output=cube))
    manifest = json.loads((cube / "_manifest.json").read_text())
    took = json.loads(subprocess.check_output([program, table, cube, str(queries)]))
    print(
        f"| {queries:,} subspaces of {kind}, {took['Rows']:,.0f} rows each; built in {built}, "
        f"{manifest['tables'][0]['rows']:,} rows, {manifest['counts']} "
        f"| {took['Cube']:.3g} s | the table in memory: {took['Table']:.3g} s | {took['Table'] / took['Cube']:,.1f}x |"
    )
    return iter(())


if __name__ == "__main__":
    main(
        {f"{shape}-{dims}": partial(skyline, shape, dims) for shape in SHAPES for dims in (4, 6, 8)}
        | {"fronts": fronts}
        | {f"cube-{kind}": partial(skycube, kind) for kind in CUBES}
    )
