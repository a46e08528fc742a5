"""Time index beside hats-import, and search beside LSDB and scipy. The case serve loads a server with wrk."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from harness import Bench, Command, Row, Timing, go_build, main, run_once

CONE = ("150", "2", "0.1")
RANDOM_CONES = """
request = function()
  local dec = math.deg(math.asin(2 * math.random() - 1))
  return wrk.format(nil, string.format("/scs?RA=%f&DEC=%f&SR=0.027778", 360 * math.random(), dec))
end
"""


def sky(b: Bench) -> Path:
    """Return 10 million clustered rows of id, ra, dec and mag, in no order."""
    return b.input("sky-10m.parquet", lambda path: run_once(b.skybeam("gen", "sky", "--rows", "10000000", output=path)))


def even_sky(b: Bench) -> Path:
    """Return as many rows, spread evenly."""

    def write(path: Path) -> None:
        u, v = np.random.default_rng(0).random((2, 10_000_000))
        pq.write_table(pa.table({"id": np.arange(len(u)), "ra": 360 * u, "dec": np.degrees(np.arcsin(2 * v - 1))}), path)

    return b.input("even-10m.parquet", write)


def indexed(b: Bench, table: Path) -> Path:
    """Return a table as a HATS collection."""
    return b.input(f"{table.stem}-hats", lambda path: run_once(b.skybeam("index", table, output=path)))


def own_time(command: Command) -> tuple[Timing, list[int]]:
    """Run a program that times its own work, and prints the seconds and then what it found."""
    done = subprocess.run(["time", "-f", "%M", *command.argv], capture_output=True, text=True, check=True)
    seconds, *found = done.stdout.split()
    return Timing(float(seconds), 1024 * int(done.stderr.split()[-1])), [int(n) for n in found]


def cells(catalog: Path) -> pa.Table:
    """Return the HEALPix cell of each id."""
    return pq.read_table(catalog / "dataset", columns=["id", "_healpix_29"]).sort_by("id")


def index(b: Bench) -> Iterator[Row]:
    """Time a collection with its margin, and check that each row is in the same cell but for rounding."""
    ours, theirs = b.data / "index-ours", b.data / "index-theirs"
    peer = b.python("catalogs_peers.py", "hats-import", sky(b), output=theirs)
    row = b.versus("`index`, with a margin", b.skybeam("index", sky(b), output=ours), {"hats-import": peer})
    got, want = cells(ours / "catalog"), cells(theirs / theirs.name)
    differ = np.count_nonzero(got["_healpix_29"].to_numpy() != want["_healpix_29"].to_numpy())
    if not np.array_equal(got["id"], want["id"]) or differ > len(want) / 1e6:
        sys.exit(f"skybeam and hats-import disagree on {differ} cells")
    yield row


def cone(b: Bench) -> Iterator[Row]:
    """Time the whole process against LSDB's open and search in a Python that has already done them."""
    catalog, output = indexed(b, sky(b)), b.data / "cone.parquet"
    ours = b.time(b.skybeam("search", catalog, "CIRCLE", *CONE, output=output))
    theirs, found = own_time(b.python("catalogs_peers.py", "lsdb", catalog, *CONE))
    ids = pq.read_table(output)["id"].to_numpy()
    if found != [len(ids), ids.sum()]:
        sys.exit("skybeam and LSDB disagree on a cone")
    yield Row("One cone of 0.1°, from the command line", ours, "LSDB, running", theirs)


def cones(b: Bench) -> Iterator[Row]:
    """Time 100,000 cones round rows of the catalogue, both sides having their trees."""
    program, picks = (
        go_build("./bench/cones", b.data / "cones"),
        np.random.default_rng(1).integers(10_000_000, size=100_000),
    )
    for spread, table in {"clustered": sky(b), "even": even_sky(b)}.items():
        centres = b.data / "centres.parquet"
        pq.write_table(pq.read_table(table).take(picks), centres)
        ours, got = own_time(Command([program, indexed(b, table), centres, "100"]))
        theirs, want = own_time(b.python("catalogs_peers.py", "scipy", table, centres, "100"))
        if got != want:
            sys.exit(f"skybeam finds {got} and scipy {want}")
        yield Row(f"100,000 warm cones of 100″ from Go, {spread}; {got[0]:,} rows", ours, "scipy", theirs)


def write_wedges(path: Path, wedges: int) -> None:
    """Write 10 million even rows for each twelfth of the sky, from the one that holds the cone eastward."""
    with pq.ParquetWriter(path, pa.schema({"ra": pa.float32(), "dec": pa.float32()}), use_dictionary=False) as out:
        for wedge in range(wedges):
            u, v = np.random.default_rng(wedge).random((2, 10_000_000))
            position = {"ra": (135 + 30 * (wedge + u)) % 360, "dec": np.degrees(np.arcsin(2 * v - 1))}
            out.write_table(pa.table(position, schema=out.schema))


def scale(b: Bench) -> Iterator[Row]:
    """Time one cone on 120 million rows, against 10 million at the same density."""
    tables = [b.input(f"wedges-{n}.parquet", lambda path, n=n: write_wedges(path, n)) for n in (12, 1)]  # type: ignore[misc]
    outputs = [b.data / f"cone-{table.stem}.parquet" for table in tables]
    large, small = (
        b.skybeam("search", indexed(b, t), "CIRCLE", *CONE, output=o) for t, o in zip(tables, outputs, strict=True)
    )
    row = b.versus("One cone on 120 million rows", large, {"10 million": small})
    if not pq.read_table(outputs[0]).equals(pq.read_table(outputs[1])):
        sys.exit("the two catalogues disagree on a cone")
    yield row


def serve(b: Bench) -> Iterator[Row]:
    """Print what wrk measures of random cones of 100 arcsec, from one server and through a front of two shards."""
    script = b.data / "cones.lua"
    script.write_text(RANDOM_CONES)

    def load(work: str, url: str) -> None:
        for seconds in 8, 10:  # the first fills the servers, and the second spans collections of garbage
            wrk: list[str | Path] = ["wrk", "-t1", "-c8", f"-d{seconds}s", "--latency", "-s", script, url]
            report = subprocess.run(wrk, capture_output=True, text=True, check=True).stdout
        if "Non-2xx" in report or "Socket errors" in report:
            sys.exit(report)
        rate, slowest = re.findall(r"Requests/sec:\s+(\S+)", report)[0], re.findall(r"99%\s+(\S+)", report)[0]
        print(f"| {work} | {float(rate):,.0f} requests a second, 99% within {slowest} | | |", flush=True)

    catalog = indexed(b, sky(b))
    with b.serve(catalog) as url:
        load("`serve`", url)
    with (
        b.serve(catalog, "--shard", "0/2") as first,
        b.serve(catalog, "--shard", "1/2") as second,
        b.serve(catalog, "--route", f"{first},{second}") as url,
    ):
        load("`serve --route`", url)
    yield from ()


if __name__ == "__main__":
    main({"index": index, "cone": cone, "cones": cones, "scale": scale, "serve": serve})
