"""`export --pprof`, read back by `go tool pprof`."""

import re
from collections import Counter

import pytest
from harness import ROOT, WORKLOADS, Host
from known import SHOP, row, write
from perf_writer import CONTEXT_USER, Event, PerfWriter

SUBJECT = WORKLOADS / "perf_subject"
EVERYTHING = "-nodefraction=0 -edgefraction=0 -nodecount=100000"


@pytest.fixture(scope="module")
def recorded():
    host = Host()
    host.run("""
        perf record -q --no-bpf-event -F 2000 -e cpu-clock,page-faults -g -o data \\
            -- perf_subject 200
        lookback export -i data --pprof all.pb.gz""")
    yield host
    host.close()


def top(host, options):
    """Each function's flat and cumulative value."""
    text = host.run(f"go tool pprof -top {EVERYTHING} {options}").stdout
    rows = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.*)$", text, re.M)
    return ({name: int(flat) for flat, _, name in rows if int(flat)},
            {name: int(cumulative) for _, cumulative, name in rows})


@pytest.mark.parametrize("event, value, index", [
    ("cpu-clock", "period", "-unit=ns"),
    ("cpu-clock", "samples", "-sample_index=samples"),
    ("page-faults", "period", "-sample_index=page-faults"),
    ("page-faults", "samples", "-sample_index=page-faults-samples"),
])
def test_top_agrees_with_the_report(recorded, event, value, index):
    report = recorded.run(f"lookback report -i data -e {event} -s symbol --format json")
    flat, _ = top(recorded, f"{index} all.pb.gz")
    assert flat and flat == report.column("symbol", value)


def test_cumulative_values_agree_with_the_stacks(recorded):
    expected = Counter()
    for stack, count in recorded.run("lookback report -i data --format folded").folded().items():
        expected.update({frame.removesuffix("_[k]"): count for frame in stack[1:]})
    assert top(recorded, "-sample_index=samples all.pb.gz")[1] == expected


def test_types_mappings_lines_and_labels(recorded):
    raw = recorded.run("go tool pprof -raw all.pb.gz").stdout
    build_id = recorded.run(f"readelf -n {SUBJECT}").stdout.split("Build ID: ")[1].split()[0]
    assert "PeriodType: cpu nanoseconds\nPeriod: 500000\n" in raw
    assert "samples/count cpu/nanoseconds[dflt] page-faults-samples/count page-faults/count" in raw
    assert re.search(rf"^1: \S+ {SUBJECT} {build_id} \[FN\]\[FL\]\[LN\]", raw, re.M)

    places = re.findall(r"\d+: (0x\w+) M=1 (?:leaf_a|leaf_b|collect) (\S+:\d+)", raw)
    lines = recorded.run(f"addr2line -e {SUBJECT} {' '.join(a for a, _ in places)}").stdout
    assert len(places) > 3
    assert [line for _, line in places] == [line.split()[0] for line in lines.splitlines()]
    assert places[0][1].startswith(f"{ROOT}/tests/workloads/perf_subject.c:")

    second = recorded.run("lookback report -i data --comms second -s symbol --format json")
    flat, _ = top(recorded, "-sample_index=samples -tagfocus=comm=second all.pb.gz")
    assert flat == second.column("symbol")


def test_pprof_disassembles_by_the_mappings(recorded):
    text = recorded.run("go tool pprof -sample_index=samples -disasm leaf_b all.pb.gz").stdout
    theirs = {int(at, 16): int(n) for n, at in re.findall(r"^ +(\d+) +\d+ +(\w+):", text, re.M)}
    listing = recorded.run("lookback annotate -i data -e cpu-clock --format json leaf_b").json()
    assert theirs and theirs == {int(i["address"], 16): i["samples"][0]
                                 for i in listing["instructions"] if i["samples"][0]}


def test_a_mapping_starts_with_its_segment(recorded):
    raw = recorded.run("go tool pprof -raw all.pb.gz").stdout
    start, offset, libc = re.search(r"^\d+: (\w+)/\w+/(\w+) (\S+/libc.so.6)", raw, re.M).groups()
    code = re.search(r"LOAD +(\w+) (\w+) .* R E", recorded.run(f"readelf -lW {libc}").stdout)
    assert (int(offset, 16), int(start, 16)) == (int(code[1], 16), int(code[2], 16))


def test_the_selection_applies(recorded):
    options = "-i data -e cpu-clock --comms second --ignore-callees collect"
    recorded.run(f"lookback export {options} --pprof part.pb.gz")
    flat, _ = top(recorded, "-sample_index=samples part.pb.gz")
    assert "collect" in flat
    assert flat == recorded.run(f"lookback report {options} --format json").column("symbol")


def test_inlined_calls_and_cpp_names(host):
    host.write("a.cc", """
        namespace app {
        static inline __attribute__((always_inline)) int inner(volatile int *p) { return *p * 7; }
        __attribute__((noinline)) int outer(volatile int *p) { return inner(p); }
        }
        int main() { int x = 0; return app::outer(&x); }""")
    host.run("g++ -O2 -g a.cc -o program")
    recording = PerfWriter(Event())
    recording.comm(1, 1, "bad\x1b[0m")
    outer = recording.load(1, host.path / "program", 0x10000)("_ZN3app5outerEPVi")
    recording.sample(1, 1, outer, chain=[CONTEXT_USER, outer])
    recording.write(host.path / "data")
    host.run("lookback export -i data --pprof plain; lookback export -i data --inline --pprof deep")
    assert top(host, "-sample_index=samples plain")[0] == {"app::outer": 1}
    flat, cumulative = top(host, "-sample_index=samples deep")
    assert [re.search(r"inner.* \(inline\)", name) is not None for name in flat] == [True]
    assert cumulative["app::outer"] == 1
    assert r"bad\x1b[0m" in host.run("go tool pprof -tags plain").stdout


def test_states_and_labels(host):
    write(host, "data", [*SHOP, row("main", 1, labels="k\\377=v\n")])
    host.run("lookback export -i data --pprof out")
    waited = "-unit=ms -sample_index=offcpu-time -tagfocus=state={} out"
    assert top(host, waited.format("sleeping"))[0] == {"wait": 250}
    assert top(host, waited.format("uninterruptible"))[0] == {"sync": 50}
    tags = host.run("go tool pprof -tags out").stdout
    assert "k\\xff" in tags and "running" not in tags


def test_a_full_disk_is_an_error(recorded):
    result = recorded.run("lookback export -i data --pprof - >/dev/full", check=False)
    assert result.status == 1 and "No space left" in result.stderr
