"""The annotate tests' program, and recordings of it with samples at chosen instructions."""

import re

from harness import ROOT
from perf_writer import Event, PerfWriter

SOURCES = ROOT / "tests/workloads"
BASE = 0x55550000
PID = 7


def line_of(marker, name="annotated.c"):
    lines = (SOURCES / name).read_text().splitlines()
    return next(number for number, text in enumerate(lines, 1) if marker in text)


def build(host, command="gcc -g", then=""):
    """Copies the source to src/ and builds ./prog."""
    compiler, options = command.split(" ", 1)
    host.run(f"""
        mkdir -p src; cp {SOURCES}/annotated.[ch] src; touch -d 2020-01-01 src/*
        {compiler} -Wl,--build-id {options} -O2 src/annotated.c -o prog
        {then}""")


def instructions(host, symbol, program="prog"):
    """(address, text) by objdump."""
    text = host.run(f"objdump -dw --no-show-raw-insn --disassemble={symbol} {program}").stdout
    return [(int(at, 16), what) for at, what in re.findall(r"^ *([0-9a-f]+):\t(.*)", text, re.M)]


def find(listing, pattern):
    return next(address for address, text in listing if re.search(pattern, text))


def write_samples(host, samples, name="data", program="prog", epoch=None):
    """`samples` are (event, address, count, period of each)."""
    recording = PerfWriter(Event(), Event("page-faults", config=2))
    recording.wall_clock = epoch and (epoch * 10**9, recording.time)
    recording.comm(PID, PID, "prog")
    recording.load(PID, host.path / program, BASE)
    for event, address, count, period in samples:
        for _ in range(count):
            recording.sample(PID, PID, BASE + address, event, period)
    recording.write(host.path / name)


def write_known(host, name="data"):
    """In `work`: 60 and 15 clock samples in the loop, 5 in its last part, 10 faults. 20 in nap."""
    work = instructions(host, "work")
    at = {"div": find(work, "div"), "mul": find(work, "imul"), "store": find(work, r"movb +\$0x1,"),
          "rare": (instructions(host, "work.cold") or work)[-1][0],
          "nap": instructions(host, "nap")[0][0]}
    write_samples(host, [(0, at["div"], 60, 1000), (0, at["mul"], 15, 2000),
                         (0, at["rare"], 5, 2000), (1, at["store"], 10, 7),
                         (0, at["nap"], 20, 5000)], name)
    return at
