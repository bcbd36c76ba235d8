"""Segments, archives and waits, through the commands."""

import csv
import io
import json
import tarfile
from contextlib import closing

import pytest

from harness import ROOT, Host
from segment_bytes import CATALOG, CHUNK_HEADER, WINDOW, chunks

FOLDED = "lookback report --format folded"
NAME = '=a"b\\x1b'
SLEEPS = f"--comms '{NAME}' --focus in_sleep"


@pytest.fixture(scope="module")
def recorded():
    """Has `data`, a recording of a program with a hostile name, which is deleted."""
    with closing(Host()) as host:
        host.run(r"""
            cp $WORKLOADS/known_waits $'=a"b\e'
            lookback record -o warm -- sh -c './=* long 2 100' >/dev/null
            lookback record -o data --interval 100ms --off-cpu-thresh 50ms -- sh -c '
                ./=* long 2 130; ./=* long 1 260; known_waits mix 300 20,20,20' >/dev/null
            rm ./=*
        """)
        yield host


def segment_of(host):
    (path,) = host.path.glob("data/*.lbk")
    return path.read_bytes()


def flipped(segment, offset):
    changed = bytearray(segment)
    changed[offset] ^= 0xFF
    return bytes(changed)


@pytest.mark.parametrize("name", ["plain.lbk", "prefixed.lbk"])
def test_a_segment_of_version_1_still_reads(host, name):
    folder = ROOT / "tests/data/version-1"
    views = host.run(f"sh -e {folder}/views.sh {folder}/{name}")
    assert views.stdout == (folder / "expected.txt").read_text()


def test_a_finished_segment_is_mended(recorded):
    first = next(chunks(segment_of(recorded)))
    assert first.kind == CATALOG
    recorded.write("mended.lbk", flipped(segment_of(recorded), first.offset + 100))
    result = recorded.run(f"{FOLDED} -e wall -i mended.lbk")
    assert result.folded() == recorded.run(f"{FOLDED} -e wall -i data").folded()
    assert f"mended.lbk: the chunk at byte {first.offset} is damaged; mended" in result.stderr


def test_damage_beyond_mending_costs_one_window(recorded):
    windows = [chunk for chunk in chunks(segment_of(recorded)) if chunk.kind == WINDOW]
    hit, torn = windows[2], windows[-1]
    damaged = flipped(segment_of(recorded), hit.offset + CHUNK_HEADER.size)
    recorded.write("damaged/a.lbk", damaged[: torn.offset + 60])
    recorded.write("damaged/b.lbk", b"not a segment, though it has the name of one")

    def period(arguments):
        result = recorded.run(f"lookback report -e wall --format json {arguments}")
        return result.json()["total_period"]

    def part(window):
        return period(f"-i data --since @{window.start_ns / 1e9} --until @{window.end_ns / 1e9}")

    assert period("-i damaged") == period("-i data") - part(hit) - part(torn)
    header = recorded.run(f"{FOLDED} -i damaged").stderr
    assert f"a.lbk: skipped a damaged chunk at byte {hit.offset}" in header
    assert f"a.lbk: skipped a torn chunk at byte {torn.offset}" in header
    assert "b.lbk is not a Lookback segment; skipped" in header


def test_reports_survive_rotation_and_deletion(host):
    totals = host.run("""
        group=$(new_cgroup)
        in_cgroup $group known_waits mix 60000 20,20,20 &
        start_agent data --cgroup $group -F 999 --interval 100ms --rotate 200ms 2>/dev/null
        wait_for 'lookback report -i data >/dev/null 2>&1'
        end=$((SECONDS + 2))
        while ((SECONDS < end)); do
            ls data/*.lbk | head -n -3 | xargs rm -f &
            lookback report -i data -e wall -s comm --no-children -g none
        done
        stop_agent
    """).stdout
    assert "known_waits" in totals
    assert "damaged" not in totals and "torn" not in totals


def waits(host, arguments=""):
    command = f"lookback waits -i data {SLEEPS} --format json {arguments}"
    return host.run(command).json()["waits"]


def test_waits_say_the_same_in_each_format(recorded):
    listed = waits(recorded, "--state sleeping")
    assert [w["duration_ns"] >= ms * 10**6 for w, ms in zip(listed, (260, 130, 130))] == [True] * 3
    assert {(w["comm"], w["open"]) for w in listed} == {(NAME, False)}
    command = f"lookback waits -i data {SLEEPS} --state sleeping"
    rows = list(csv.DictReader(io.StringIO(recorded.run(f"{command} --format csv").stdout)))
    assert [(int(r["start_ns"]), r["stack"].split(";"), r["comm"]) for r in rows] == [
        (w["start_ns"], w["stack"], "'" + w["comm"]) for w in listed
    ]
    text = recorded.run(command).stdout
    assert text.count("[.] in_sleep\n") == 3 and "\x1b" not in text and "[open]" not in text


def test_waits_are_chosen_and_ordered(recorded):
    first, second, third = waits(recorded, "--state sleeping --sort start")
    assert first["start_ns"] < second["start_ns"] < third["start_ns"]
    assert waits(recorded, "--sort start --state sleeping --limit 1") == [first]
    assert third in waits(recorded, "--min-duration 260")
    assert waits(recorded, "--min-duration 1h") == waits(recorded, "--open") == []
    assert waits(recorded, "--max-stack 2")[0]["stack"] == waits(recorded)[0]["stack"][-2:]
    assert waits(recorded, "--ignore-callees in_sleep")[0]["stack"][-1] == "in_sleep"

    during = third["start_ns"] / 1e9 + 0.15
    (cut,) = waits(recorded, f"--state sleeping --since @{during} --until @{during + 0.05}")
    assert cut["start_ns"] == third["start_ns"] and cut["duration_ns"] <= third["duration_ns"]
    assert cut["open"] == (cut["duration_ns"] < third["duration_ns"])


def without_header(result):
    document = json.loads(result.stdout)
    document.pop("header", None)
    return document


@pytest.mark.parametrize(
    "view",
    [
        "report -e wall -s comm,pid,dso,symbol,state",
        "report -e offcpu-time -s srcline --focus in_sleep --children",
        "waits",
        "annotate -e offcpu-time in_sleep",
    ],
)
def test_an_archive_needs_nothing_else(recorded, view):
    recorded.run("""
        test -f all.tar || lookback export -i data --archive all.tar
        chmod a+r all.tar && chmod a+rx . && mkdir -pm 1777 tmp && cp $(which lookback) .
    """)
    elsewhere = recorded.run(f"TMPDIR=tmp as_nobody ./lookback {view} -i all.tar --format json")
    here = recorded.run(f"lookback {view} -i data --format json")
    assert without_header(elsewhere) == without_header(here)
    assert not list(recorded.path.glob("tmp/*"))


def test_an_archive_holds_only_the_selection(recorded):
    selection = "-e offcpu-time --focus in_sleep --ignore-callees ^main$"
    recorded.run(f"lookback export -i data {selection} --archive - >some.tar")
    result = recorded.run(f"{FOLDED} -i some.tar")
    assert result.folded() == recorded.run(f"{FOLDED} -i data {selection}").folded()
    assert "exported with --ignore-callees ^main$ --focus in_sleep" in result.stderr
    with tarfile.open(recorded.path / "some.tar") as tar:
        packed = {name[len("binaries/"):][:32] for name in tar.getnames() if "/" in name}
    kept = {path.name for path in recorded.path.glob("data/binaries/*")}
    assert len(packed & kept) == 2  # the program and libc, and not the shell


def test_a_window_in_several_archives_counts_once(host):
    host.run("""
        simulate_hosts --windows 6 --rows 50 --stacks 100 --start 1000000 data
        pack() { lookback export -i data --archive "$@"; }
        pack early.tar --until @1000040
        pack late.tar --since @1000020
        pack early-cpu.tar --until @1000040 -e cpu-clock
        pack late-cpu.tar --since @1000020 -e cpu-clock
        pack waits.tar -e offcpu-time
    """)

    def report(inputs):
        options = "".join(f" -i {name}" for name in inputs.split())
        return host.run(f"lookback report -e cpu-clock --format folded {options}").folded()

    whole = report("data")
    assert 0 < report("early.tar").total() < whole.total()
    for inputs in ["late.tar early.tar", "late.tar data", "data early.tar",
                   "waits.tar late-cpu.tar early-cpu.tar"]:
        assert report(inputs) == whole, inputs


def test_a_failed_export_keeps_the_old_file(recorded):
    recorded.write("old.tar", b"old")
    for arguments, message in [("-e x", "'x'"), ("--until @1", "Range: ")]:
        command = f"lookback export -i data {arguments} --archive old.tar"
        result = recorded.run(command, check=False)
        assert result.status == 1 and message in result.stderr
    assert [path.read_bytes() for path in recorded.path.glob("old.tar*")] == [b"old"]


def test_a_hostile_or_cut_archive_is_harmless(recorded):
    result = recorded.run("""
        mkdir -p hostile/binaries && cd hostile
        lookback export -i ../data --focus in_sleep --archive a.tar
        truncate -s 100M zeros && zstd -q zeros -o binaries/00.zst
        echo x >x && zstd -q x && tar -rf a.tar binaries/00.zst
        tar -rf a.tar -P --transform 's,.*,binaries/../escaped.zst,' x.zst
        TMPDIR=$PWD lookback report -e offcpu-time -s srcline -i a.tar
        test ! -e escaped
        head -c -100000 a.tar >cut.tar
        lookback report -e offcpu-time -i cut.tar
    """)
    assert "skipped the binary 00: it is damaged, or claims over 200 times" in result.stdout
    assert "cut.tar: the archive is cut short" in result.stdout
    assert result.stdout.rindex("in_sleep") > result.stdout.index("cut short")
