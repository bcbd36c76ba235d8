"""Loads at and past the agent's limits. Whatever happens, every sample is stored or counted."""

import configparser

import pytest

slow = pytest.mark.slow


def record(machine, command, options=""):
    """Returns the stacks and the tallies, having checked that they add up."""
    machine.run(f"lookback record {options} -- {command} >/dev/null", timeout=900)
    status = configparser.ConfigParser()
    status.read_string(machine.read("lookback.data/agent.status").decode())
    tallies = {name: int(value) for name, value in status["tallies"].items()}
    folded = machine.run("lookback report --format folded").folded()
    lost = sum(tallies.get(f"lost.{cause}", 0) for cause in ("ring-full", "map-full", "undefined"))
    assert folded.total() + lost == tallies["samples.taken"]
    return folded, tallies


def copy_libraries(machine, count):
    machine.run(f"""
        mkdir libs
        for ((i = 0; i < {count}; i++)); do
            cat $WORKLOADS/libcallback.so - <<<$i >libs/$i.so
        done
    """, timeout=900)


@pytest.mark.parametrize("count", [1000, pytest.param(30000, marks=slow)])
def test_a_fork_storm(root_host, count):
    folded, tallies = record(root_host, f"storm spawn {count} true")
    assert folded.total() == tallies["samples.taken"] > 100
    assert folded.share("[truncated]") < 3


def test_sixty_thousand_mappings(machine):
    folded, _ = record(machine, "storm mappings 60000 300", "-F 199")
    assert folded.share("_start", "main", "among_mappings") > 50
    assert folded.through("among_mappings").share("[truncated]") < 3


@pytest.mark.parametrize("count", [100, pytest.param(2000, marks=slow)])
def test_many_distinct_libraries(root_host, count):
    copy_libraries(root_host, count)
    folded, _ = record(root_host, "storm libraries libs 8", "--cache-dir cold --unwind-memory 256M")
    assert folded.through("called_back").share("main", "in_libraries", "work") > 90
    rows = root_host.run("lookback report --children -s dso --format json").json()["rows"]
    assert sum(row["dso"][0].isdigit() for row in rows) > 0.9 * count


def test_tables_are_evicted_to_stay_within_their_budget(root_host):
    copy_libraries(root_host, 30)
    folded, _ = record(root_host, "storm libraries libs 100", "--unwind-memory 2M --interval 100ms")
    assert folded.through("called_back").share("main", "in_libraries", "work") > 80


@slow
def test_ten_thousand_threads(root_host):
    lines = root_host.run("lookback record -F 49 -- known_waits crowd 10000 25000 100000").stdout
    truth = dict(map(str.split, lines.splitlines()))
    report = root_host.run("lookback report -e offcpu-time -s pid --format json")
    ours = {name.split(":")[0]: ns for name, ns in report.column("pid", "period").items()}
    assert len(truth) == 10000
    for tid, ns in truth.items():
        assert ours[tid] == pytest.approx(int(ns), rel=0.02)
    assert "Thinned" in report.stderr + root_host.run("lookback report -e offcpu-time").stdout


@slow
def test_storms_leave_a_guest_kernel_quiet(guest):
    record(guest, "storm spawn 300 true", "-a -F 199 --interval 1s")
    record(guest, "known_waits crowd 2000 8000 500000", "-a -F 199 --interval 1s")


def test_a_full_ring_loses_samples_and_counts_them(root_host):
    """The command stops the agent, and then makes far more new stacks than the ring holds."""
    root_host.write("stop", b"""
        stack_shapes 300 deep
        kill -STOP $PPID
        stack_shapes 4000 wander
        kill -CONT $PPID
    """)
    _, tallies = record(root_host, "sh stop", "-F 9999")
    assert tallies["lost.ring-full"] > 0
    assert "Lost" in root_host.run("lookback report -g none").stdout


@slow
def test_a_filling_count_map_is_drained_early(root_host):
    options = "-F 19999 --interval 1h --no-off-cpu"
    _, tallies = record(root_host, "stack_shapes 4000 roam", options)
    assert "windows_stored=1\n" not in root_host.read("lookback.data/agent.status").decode()
    assert not any(name.startswith("lost.") for name in tallies)


def test_a_table_that_does_not_fit_costs_no_stacks(root_host):
    compile_it = "g++ -O2 -c -x c++ -include iostream -include random /dev/null"
    folded, _ = record(root_host, compile_it, "-F 499 --unwind-memory 1M --interval 100ms")
    assert folded.through("cc1plus").share("toplev::main") > 80
    assert folded.share("[truncated]") < 3
