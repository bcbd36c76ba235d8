"""Memory samples and `lookback c2c`, on the programs of tests/workloads/sharing."""

import csv
import io
import os
import re

import pytest

from harness import BUILD, ROOT, Host
from terminal import Terminal

SHARING = BUILD / "sharing"
pytestmark = pytest.mark.skipif(
    len(os.sched_getaffinity(0)) < 2, reason="contention needs two CPUs"
)

# A busy machine seldom runs both threads at once, so these wait for evidence, not for a time.
UNTIL = """
    until_seen() {
        local program=$1 condition=$2 pid
        in_cgroup $group "$program" 600 &
        pid=$!
        wait_for "lookback c2c -i data --pid $pid --format json 2>/dev/null |
                  jq -ne 'input | $condition' &>/dev/null"
        kill $pid
        wait $pid 2>/dev/null || true
    }
    group=$(new_cgroup)
    start_agent data -G "$group" --mem estimated --no-off-cpu -F 1999 --interval 300ms
"""
ENOUGH = ".lines[0] | .contended >= 30 and .threads == 2"
EXPECTED = {
    "gcc/false_atomic": ("counters", "false-sharing"),
    "clang/false_plain": ("counters", "false-sharing"),
    "gcc/false_stores": ("slots", "false-sharing"),
    "clang/false_reader": ("server", "false-sharing"),
    "gcc/false_pointer": ("[heap]", "false-sharing"),
    "clang/false_stack": ("[stack]", "false-sharing"),
    "gcc/false_mutexes": ("locks", "false-sharing"),
    "clang/true_atomic": ("total", "true-sharing"),
    "gcc/true_spinlock": ("account", "true-sharing"),
}


@pytest.fixture(scope="module")
def recorded():
    if os.geteuid() != 0:
        pytest.skip("loading BPF needs root")
    host = Host()
    runs = "\n".join(f"until_seen {SHARING / name} '{ENOUGH}'" for name in EXPECTED)
    host.run(f"{UNTIL}\n{runs}\nstop_agent", timeout=900)
    yield host
    host.close()


def only(name):
    return f"-i data --comms {name.split('/')[1][:15]}"


def lines_of(machine, name):
    return machine.run(f"lookback c2c {only(name)} --format json").json()["lines"]


def source_line(program, text):
    lines = (ROOT / "tests/workloads/sharing" / program).read_text().splitlines()
    return f"{program}:{1 + next(i for i, line in enumerate(lines) if text in line)}"


@pytest.mark.parametrize("name", EXPECTED)
def test_the_contended_line_comes_first_with_its_verdict(recorded, name):
    line = lines_of(recorded, name)[0]
    assert (line["data_symbol"], line["kind"]) == EXPECTED[name]
    assert int(line["address"], 16) % 64 == 0
    assert line["samples"] == sum(access["samples"] for access in line["accesses"])


def test_accesses_name_their_member_and_source_line(recorded):
    [line] = lines_of(recorded, "gcc/false_atomic")
    found = {(a["offset"], a["data"], a["op"], a["symbol"], a["srcline"]) for a in line["accesses"]}
    assert found == {
        (offset, data, "read-write", "work", source_line("false_atomic.c", data))
        for offset, data in [(0, "counters.sent"), (8, "counters.received")]
    }


def test_text_is_labelled_an_estimate_and_draws_the_bytes(recorded):
    text = recorded.run(f"lookback c2c {only('gcc/false_atomic')}").stdout
    assert "Source: estimated" in text and "hitm" not in text.lower()
    assert re.search(r"false_atomic +L{8} \.{8} \.{8}", text)
    assert re.search(r"false_atomic +\.{8} L{8} \.{8}", text)


def test_csv_has_the_rows_of_json(recorded):
    [line] = lines_of(recorded, "gcc/false_atomic")
    text = recorded.run(f"lookback c2c {only('gcc/false_atomic')} --format csv").stdout
    records = csv.DictReader(io.StringIO(text))
    assert [(r["kind"], int(r["pid"]), r["data"], int(r["samples"])) for r in records] == [
        (line["kind"], line["pid"], a["data"], a["samples"]) for a in line["accesses"]
    ]


def test_annotate_marks_the_contended_instructions(recorded):
    [line] = lines_of(recorded, "gcc/false_atomic")
    text = recorded.run(f"lookback c2c {only('gcc/false_atomic')} --annotate").stdout
    marked = re.findall(r"\*│[^0-9a-f]*([0-9a-f]+) .*lock", text)
    assert {f"0x{address}" for address in marked} == {a["code_address"] for a in line["accesses"]}
    assert f"mem, {line['samples']} samples" in text


def test_the_tui_leads_from_a_line_to_its_instruction(recorded):
    [line] = lines_of(recorded, "gcc/false_atomic")
    with Terminal(recorded.path) as terminal:
        terminal.start(f"lookback c2c {only('gcc/false_atomic')}")
        terminal.expect("false sharing")
        terminal.expect(r"(?s)Threads use different bytes.*LLLLLLLL", "Enter")
        terminal.expect(rf"(?s){line['samples']} estimated samples.*lock", "a")
        terminal.expect("status 0", "Tab q q q")


def test_report_sorts_by_data(recorded):
    result = recorded.run(
        f"lookback report {only('gcc/false_atomic')} -e mem -s symbol_daddr --format json"
    )
    assert set(result.column("symbol_daddr")) == {"counters+0x0", "counters+0x8"}


def test_lines_are_ranked_and_limited(recorded):
    lines = recorded.run("lookback c2c -i data --format json").json()["lines"]
    costs = [line["contended_ns"] for line in lines]
    assert len(lines) >= len(EXPECTED) and costs == sorted(costs, reverse=True)
    first = recorded.run("lookback c2c -i data --max-lines 2 --format json").json()["lines"]
    assert first == lines[:2]
    assert "reaches" in recorded.run("lookback c2c -i data --percent-limit 99").stdout


@pytest.mark.parametrize(
    "options, status, cause",
    [
        ("-d far", 2, "peer"),
        ("-d rmt", 1, "estimates"),
        ("--max-lines -1", 2, "negative"),
        ("--annotate --format json", 2, "text"),
    ],
)
def test_bad_options_name_their_cause(recorded, options, status, cause):
    result = recorded.run(f"lookback c2c -i data {options}", check=False)
    assert result.status == status and cause in result.stderr and not result.stdout


def test_one_page_at_two_addresses_is_one_line(host):
    host.run(
        f"""{UNTIL}
        in_cgroup $group {SHARING}/gcc/false_processes 600 &
        wait_for "lookback c2c -i data --format json 2>/dev/null | jq -ne 'input | {ENOUGH}'"
        """
    )
    [line] = host.run("lookback c2c -i data --format json").json()["lines"]
    assert (line["data_symbol"], line["kind"]) == ("memfd:scoreboard", "false-sharing")
    assert {a["data"] for a in line["accesses"]} == {
        "memfd:scoreboard+0x1000",
        "memfd:scoreboard+0x1008",
    }


@pytest.mark.parametrize(
    "name",
    [
        "gcc/false_atomic-padded",
        "clang/harmless_forked",
        "gcc/harmless_handover",
        "clang/harmless_rare_writer",
        "gcc/harmless_turns",
    ],
)
def test_harmless_twins_are_not_reported(host, name):
    result = host.run(
        f"""lookback record --mem estimated -F 1999 -- {SHARING / name} 0.7 >/dev/null
        lookback c2c --format json"""
    )
    assert result.json()["lines"] == []


def test_the_estimator_loads(guest):
    guest.run(
        "lookback agent -o data -G $(new_cgroup) --mem estimated --no-off-cpu --duration 100ms"
    )


@pytest.mark.slow
def test_probes_and_watchpoints_work_on_older_kernels(guest):
    """Needs the guest's two CPUs to run at once."""
    guest.run(
        f"lookback record -o data --no-off-cpu -F 499 -- {SHARING}/gcc/false_quiet_writer 6"
    )
    check_quiet_writer(guest)


def test_a_watchpoint_finds_the_writer_that_draws_no_samples(host):
    found = ".lines[0].accesses | any(.watchpoint_hits > 0)"
    host.run(f"{UNTIL}\nuntil_seen {SHARING}/gcc/false_quiet_writer '{found}'\nstop_agent")
    check_quiet_writer(host)


def check_quiet_writer(machine):
    [line] = lines_of(machine, "gcc/false_quiet_writer")
    [writer] = [a for a in line["accesses"] if a["watchpoint_hits"]]
    assert (writer["data"], writer["symbol"]) == ("state.progress", "publish")
    assert writer["srcline"] == source_line("false_quiet_writer.c", "state.progress =")
    assert writer["watchpoint_hits"] < 2000
    costs = machine.run("lookback annotate -i data -e mem publish --format json").json()
    assert costs["events"][0]["samples"] == sum(
        a["samples"] for a in line["accesses"] if a["symbol"] == "publish"), "hits are no cost"


@pytest.mark.slow
@pytest.mark.parametrize(
    "name, kind", [("gcc/false_same_value", "false-sharing"), ("gcc/true_ticket", "true-sharing")]
)
def test_watchpoints_prove_contention_that_changes_no_bytes(host, name, kind):
    """Needs both CPUs to itself for some milliseconds."""
    host.run(f"{UNTIL}\nuntil_seen {SHARING / name} '{ENOUGH}'")
    assert lines_of(host, name)[0]["kind"] == kind


def test_a_traced_program_keeps_its_debug_registers(host):
    result = host.run(
        f"""{UNTIL}
        in_cgroup $group strace -f -o /dev/null -e trace=none {SHARING}/gcc/false_quiet_writer 600 &
        wait_for "lookback c2c -i data --format json 2>/dev/null |
                  jq -ne 'input | .lines[0].contended > 500' &>/dev/null"
        lookback c2c -i data --format json"""
    )
    assert result.json()["summary"]["watchpoint_hits"] == 0


def with_pmu(pmu_type):
    """A shell prefix under which sysfs offers event 2 of `pmu_type` as the PMU's loads."""
    return f"""
        mkdir -p devices/cpu/events devices/cpu/format
        echo {pmu_type} >devices/cpu/type
        echo event=2 >devices/cpu/events/mem-loads
        echo event=9 >devices/cpu/events/mem-loads-aux
        echo config:0-7 >devices/cpu/format/event
        echo config1:0-15 >devices/cpu/format/ldlat
        unshare -m sh -c 'mount --bind devices /sys/bus/event_source/devices && exec "$@"' -"""


def test_the_hardware_program_counts_what_its_event_samples(machine):
    """Software event 2, page faults, stands in for a PMU: it too gives an address."""
    result = machine.run(
        f"""{with_pmu(1)} lookback record --mem hardware --no-off-cpu -- \
            dd if=/dev/zero of=/dev/null bs=16M count=1
        lookback c2c --format json"""
    ).json()
    assert result["source"] == "hardware" and result["lines"] == []
    assert result["summary"]["samples"] > 0


def test_a_pmu_that_does_not_start(host):
    fallen_back = host.run(f"{with_pmu(999999)} lookback record -- true")
    assert "will be estimated: cannot open the memory PMU" in fallen_back.stderr
    refused = host.run(f"{with_pmu(999999)} lookback record --mem hardware -- true", check=False)
    assert refused.status == 1 and "--mem estimated" in refused.stderr


def test_estimates_need_the_timer(host):
    result = host.run("lookback record --mem estimated -e page-faults -- true", check=False)
    assert result.status == 2 and "cpu-clock" in result.stderr
