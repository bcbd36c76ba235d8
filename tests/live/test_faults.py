"""Faults of storage and of the machine. The long forms run in `make faults`."""

import json

import pytest

BUSY = "group=$(new_cgroup); in_cgroup $group steady &"
SLOW = pytest.mark.slow


def stored_samples(machine, selection=""):
    return machine.run(f"lookback report -i out --format json {selection}").json()["total_samples"]


@pytest.mark.parametrize("kills", [5, pytest.param(200, marks=SLOW)])
def test_kill_costs_only_the_open_window(root_host, kills):
    """Every other kill is timed from the launch, with a cold cache, and the rest from readiness."""
    result = root_host.run(f"""
        {BUSY}
        home=$(new_cgroup)
        RANDOM=1
        for run in $(seq {kills}); do
            rm -f out/agent.status
            ((run % 2)) || rm -rf cache
            in_cgroup $home lookback agent -o out -G $group -F 999 --interval 10ms --rotate 50ms \
                --cache-dir cache --label run=$run &
            ((run % 2 == 0)) || wait_for '(($(agent_figure out cpu-clock)))'
            sleep 0.$(printf %03d $((RANDOM % 400)))
            objects=$(sed -n 's/^\\(prog\\|map\\|link\\)_id:\\s*/\\1:/p' /proc/$!/fdinfo/* || :)
            kill -KILL $!
            wait $! || [ $? = 137 ]
            wait_for "grep -q 'populated 0' $home/cgroup.events" 10
            echo "$objects" >>objects
            echo $run $(agent_figure out cpu-clock)
        done
        for object in $(sort -u objects); do
            wait_for "! bpftool ${{object%:*}} show id ${{object#*:}} >/dev/null 2>&1" 20
        done
    """, timeout=1200)
    assert b"prog:" in root_host.read("objects")
    finished = {run: int(n) for run, n in map(str.split, result.stdout.splitlines()) if n != "0"}
    assert len(finished) >= kills / 2
    for run, samples in finished.items():
        assert stored_samples(root_host, f"--label run={run}") >= samples
    report = root_host.run("lookback report -i out --format folded")
    assert report.folded().share("steady_work") > 90
    assert "damaged" not in report.stderr


def test_a_full_disk_drops_counts_and_resumes(root_host):
    root_host.write("inside", """
        mkdir disk
        mount -t tmpfs -o size=4M none disk
        group=$(new_cgroup)
        start_agent disk/out -G $group -F 999 --interval 20ms --rotate 100ms --no-off-cpu
        next_window disk/out
        cat /dev/zero >disk/filler 2>/dev/null || true
        wait_for '(($(agent_figure disk/out windows_dropped)))'
        in_cgroup $group steady 0.3
        wait_for '(($(agent_figure disk/out samples_dropped) > 100))'
        lookback status -i disk/out --format json >full
        rm disk/filler
        next_window disk/out
        in_cgroup $group steady 0.3
        stop_agent
        cp -r disk/out .
    """)
    result = root_host.run("""
        export -f $(compgen -A function)
        unshare --mount bash -eu inside
        lookback status -i out --format json
    """)
    full, after = json.loads(root_host.read("full")), result.json()
    assert full["state"] == "dropping" and "No space left" in full["agent"]["write_error"]
    assert "dropping windows" in result.stderr and "writing again" in result.stderr
    assert after["tallies"]["lost.write-failed"] == after["agent"]["samples_dropped"]
    assert after["problems"] == []
    assert after["tallies"]["samples.taken"] == (
        stored_samples(root_host) + after["tallies"]["lost.write-failed"]
    )
    assert stored_samples(root_host) == after["agent"]["samples"]["cpu-clock"] > 200
    assert "write-failed" in root_host.run("lookback report -i out --stdio").stdout


@pytest.mark.parametrize("damage", ["rm -r out", "mv out moved", "rm out/*.lbk out/binaries/*"])
def test_a_deleted_folder_comes_back_whole(root_host, damage):
    result = root_host.run(f"""
        group=$(new_cgroup)
        cp $WORKLOADS/steady .
        in_cgroup $group ./steady &
        start_agent out -G $group -F 999 --interval 50ms
        wait_for '[ -n "$(ls out/binaries)" ]'
        rm steady
        kill -STOP $AGENT
        {damage}
        kill -CONT $AGENT
        wait_for '[ -e out/agent.status ]'
        next_window out
        lookback status -i out --check >/dev/null
        stop_agent
        lookback annotate -i out --format json steady_work >annotated
        lookback report -i out --format folded
    """)
    assert result.folded().share("main", "steady_work") > 90
    assert json.loads(root_host.read("annotated"))["instructions"]


def test_a_stopped_agent_is_reported_and_loses_nothing(root_host):
    result = root_host.run("""
        group=$(new_cgroup)
        start_agent out -G $group -F 999 --interval 50ms
        in_cgroup $group steady 0.1
        next_window out
        kill -STOP $AGENT
        in_cgroup $group steady 1
        wait_for 'lookback status -i out | grep -q stalled'
        kill -CONT $AGENT
        next_window out
        stop_agent
        lookback status -i out --format json
    """)
    assert result.json()["gaps"] == 0
    assert [name for name in result.json()["tallies"] if name.startswith("lost.")] == []
    assert stored_samples(root_host) == result.json()["tallies"]["samples.taken"] > 900


def test_clock_steps_keep_ranges_and_history(newest_guest):
    """Each program runs under another clock, and must be found at that clock's time alone."""
    result = newest_guest.run("""
        group=$(new_cgroup)
        start_agent out -G $group -F 199 --interval 200ms --no-off-cpu --mem off
        for step in now:+0 ahead:+30 behind:-60 back:+30; do
            date -s "${step#*:} days" >/dev/null
            next_window out
            ln -s $WORKLOADS/steady ${step%:*}
            since=$(date +%s)
            in_cgroup $group ./${step%:*} 0.3
            next_window out
            echo "--since @$((since - 3600)) --until @$((since + 3600))"
        done
        stop_agent
    """)
    expected = [{"now", "back"}, {"ahead"}, {"behind"}]
    for selection, comms in zip(result.stdout.splitlines(), expected):
        report = newest_guest.run(f"lookback report -i out -s comm --format json {selection}")
        assert set(report.column("comm")) - {"in_cgroup", "bash"} == comms
    status = newest_guest.run("lookback status -i out --format json").json()
    assert 0 < status["covered_ns"] < 600e9 and status["gaps"] >= 2


def test_cpus_that_come_and_go_are_sampled(guest):
    """The second CPU is offline when the agent starts, and then comes online twice."""
    result = guest.run("""
        online=/sys/devices/system/cpu/cpu1/online
        trap "echo 1 >$online" EXIT
        echo 0 >$online
        group=$(new_cgroup)
        start_agent out -G $group -F 199 --interval 200ms --no-off-cpu --mem off
        for name in first second; do
            echo 1 >$online
            next_window out
            ln -s $WORKLOADS/steady $name
            goal=$(($(agent_figure out cpu-clock) + 60))
            taskset -c 1 in_cgroup $group ./$name &
            wait_for "((\\$(agent_figure out cpu-clock) > $goal))"
            kill $!
            echo 0 >$online
        done
        stop_agent
        lookback report -i out -s comm --format json
    """)
    assert result.column("comm")["first"] > 20 and result.column("comm")["second"] > 20


@SLOW
@pytest.mark.parametrize("series", ["6.1", "6.12"])
def test_sixteen_cpus(boot, series):
    """The cache is filled first. Sixteen busy CPUs on one thread are too slow to index in time."""
    guest = boot(series, cpus=16)
    result = guest.run("""
        lookback record --mem off -- steady 0.2
        start_agent out --interval 1s
        for cpu in $(seq 0 15); do
            ln -s $WORKLOADS/steady cpu$cpu
            taskset -c $cpu ./cpu$cpu 5 &
            pids="${pids-} $!"
        done
        wait $pids
        stop_agent
        lookback status -i out --format json >status
        lookback report -i out --format folded
    """, timeout=900)
    for cpu in range(16):
        stacks = result.folded().where(lambda stack: stack[0] == f"cpu{cpu}")
        assert stacks.through("main", "steady_work").total() > 10
    status = json.loads(guest.read("status"))
    assert [name for name in status["tallies"] if name.startswith("lost.")] == []
    assert status["agent"]["resident_bytes"] + status["agent"]["map_bytes"] < 64e6


@SLOW
def test_a_power_cut_costs_only_the_open_window(boot):
    guest = boot("6.1")
    finished = guest.run(f"""
        {BUSY}
        (setsid lookback agent -o out -G $group --interval 200ms &)
        wait_for '(($(agent_figure out cpu-clock) > 100))'
        agent_figure out cpu-clock
    """)
    guest.check_kernel_log()
    guest.power_off()
    guest.boot()
    assert stored_samples(guest) >= int(finished.stdout)
    guest.run("lookback agent -o out --duration 1s")
