"""Off-CPU time against what the waiting programs measured themselves."""

import pytest

MS = 10**6


def measured(result):
    return {name: int(ns) for name, ns in map(str.split, result.stdout.splitlines())}


def off_cpu(machine, options=""):
    """In microseconds."""
    return machine.run(f"lookback report -e offcpu-time --format folded {options}").folded()


def periods(machine, key, options=""):
    command = f"lookback report -e offcpu-time -s {key} --format json {options}"
    return machine.run(command).column(key, "period")


def check_shares(machine, lengths_us, slack):
    truth = measured(
        machine.run(f"lookback record --interval 300ms -- known_waits mix 1500 {lengths_us}")
    )
    del truth["wall"]
    waits = off_cpu(machine).where(lambda stack: bool(set(stack) & set(truth)))
    for name, ns in truth.items():
        share = 100 * ns / sum(truth.values())
        assert waits.share("main", name) == pytest.approx(share, abs=slack), name


def test_shares_of_waits_far_shorter_than_the_quantum(root_host):
    check_shares(root_host, "50,400,150", 5)


def test_shares_of_longer_waits(machine):
    # Emulation is slow to enter and leave the kernel, and the workload counts some of that.
    check_shares(machine, "3000,40000,15000", 10 if machine.is_guest else 5)


def test_each_long_wait_is_listed_once_with_its_time(machine):
    truth = measured(machine.run("""
        lookback record --off-cpu-thresh 100 --interval 200ms --rotate 600ms -- \
            known_waits long 4 330
    """))
    waits = machine.run("lookback waits --comms known_waits --format json").json()["waits"]
    waits = [w for w in waits if "in_sleep" in w["stack"] and w["state"] == "sleeping"]
    assert [w["duration_ns"] for w in waits] == sorted(w["duration_ns"] for w in waits)[::-1]
    assert len(waits) == len(truth)
    for wait, (start_ns, ns) in zip(sorted(waits, key=lambda w: w["start_ns"]), truth.items()):
        assert int(start_ns) - MS <= wait["start_ns"]
        assert wait["start_ns"] + wait["duration_ns"] <= int(start_ns) + ns + MS
        # The timer is set before the thread leaves the CPU, by some ms under emulation.
        assert wait["duration_ns"] >= (300 if machine.is_guest else 325) * MS
        assert not any("bpf" in frame or "__schedule" in frame for frame in wait["stack"])
    slept = off_cpu(machine).through("in_sleep", "do_syscall_64_[k]").total() * 1000
    assert sum(w["duration_ns"] for w in waits) <= slept + MS
    assert slept < sum(truth.values()) + MS


def test_states(machine):
    truth = measured(machine.run("lookback record -- known_waits states 400"))
    by_state = periods(machine, "state", "--comms known_waits --focus in_vfork")
    assert by_state.most_common(1)[0][0] == "uninterruptible"
    assert by_state["uninterruptible"] >= 360 * MS
    by_state = periods(machine, "state", "--focus in_sleep")
    assert by_state["sleeping"] >= 360 * MS and by_state["uninterruptible"] < 50 * MS
    by_state = periods(machine, "state", "--comms known_waits --focus in_rivalry")
    assert by_state["runnable"] == pytest.approx(truth["in_rivalry"], rel=0.25, abs=30 * MS)


def test_a_thread_that_is_moved_asleep_is_not_runnable(machine):
    machine.run("lookback record -- sh -c 'for ms in $(seq 5 14); do moved_asleep $ms 150; done'")
    assert periods(machine, "state", "--focus in_sleep")["sleeping"] > 1300 * MS


def test_a_deadlock_from_before_the_start_shows_while_it_lasts(machine):
    machine.run("""
        known_waits deadlock >said &
        stuck=$!
        wait_for "grep -q stuck said"
        start_agent data --pid $stuck --interval 300ms --rotate 1s --off-cpu-thresh 200
        wait_for "lookback report -i data -e offcpu-time --since 1m --format folded 2>&1 |
            grep -q 'main;.*take_both'"
        wait_for '(($(ls data/*.lbk | wc -l) > 1))'
        stop_agent
    """)
    waits = machine.run("lookback waits -i data --format json").json()["waits"]
    assert len(waits) == 2 and len({wait["tid"] for wait in waits}) == 2
    by_thread = periods(machine, "pid", "-i data")
    assert sorted(by_thread.values()) == sorted(wait["duration_ns"] for wait in waits)


def test_wall_time_is_the_sum_of_both(root_host):
    truth = measured(root_host.run("lookback record -- known_waits mix 2000 100,2000,500"))
    threads = root_host.run("lookback report -e wall -s pid --format json").column("pid", "period")
    first = min(threads, key=lambda name: int(name.split(":")[0]))
    assert threads[first] == pytest.approx(truth["wall"], rel=0.05)


def test_a_crowd_thins_the_stacks_and_keeps_the_totals(root_host):
    crowd = "known_waits crowd 1000 2500 20000"
    truth = measured(root_host.run(f"lookback record -F 49 --interval 1s -- {crowd}"))
    by_thread = {name.split(":")[0]: ns for name, ns in periods(root_host, "pid").items()}
    assert len(truth) == 1000
    assert sum(by_thread[tid] for tid in truth) == pytest.approx(sum(truth.values()), rel=0.02)
    assert off_cpu(root_host).share("in_sleep") > 90
    assert "hinned" in root_host.run("lookback report -e offcpu-time -g none").stdout


def test_idle_kernel_threads_stay_out_unless_asked_for(guest):
    def idle_seconds(options):
        guest.run(f"lookback record -a -F 19 {options} -- sleep 0.5")
        return periods(guest, "state", "--comms kthreadd,kswapd0,sleep")["sleeping"] / 1e9

    assert idle_seconds("--idle-kernel-threads") > idle_seconds("") + 0.8


def test_no_off_cpu_records_none(root_host):
    root_host.run("lookback record --no-off-cpu -- stack_shapes 20 shares")
    result = root_host.run("lookback report -e offcpu-time", check=False)
    assert result.status != 0 and "cpu-clock" in result.stderr


def test_short_processes_do_not_take_the_stacks_of_longer_waits(root_host):
    root_host.run("""
        lookback record -F 49 -- sh -c 'storm spawn 4000 true; storm spawn 20 sleep 0.05'
    """)
    assert off_cpu(root_host, "--comms sleep").share("hrtimer_nanosleep_[k]") > 80
