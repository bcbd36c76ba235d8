"""The output folder of a real agent: rotation, retention, the lock, and who may read it."""

import re
import subprocess

import pytest

BUSY = "group=$(new_cgroup); in_cgroup $group steady &"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def test_the_budget_holds_while_reports_run(root_host):
    root_host.run(f"""
        {BUSY}
        mkdir -p out/binaries
        head -c 1M /dev/zero | tee out/notes out/binaries/mine >out/saved.lbk.bak
        start_agent out -G $group -F 999 --interval 20ms --rotate 60ms --max-size 64K
        wait_for 'ls out/binaries/???????????????????????????????? >/dev/null 2>&1'
        first=$(ls out/*.lbk | head -n 1)
        wait_for "lookback report -i out --format folded -q >folded || exit; [ ! -e $first ]"
        next_window out
        stop_agent
    """)
    out = root_host.path / "out"
    segments, binaries = list(out.glob("*.lbk")), list(out.glob("binaries/" + "?" * 32))
    assert len(segments) > 3 and binaries
    assert 32 << 10 < sum(path.stat().st_size for path in segments + binaries) <= 64 << 10
    assert all((out / name).exists() for name in ("notes", "binaries/mine", "saved.lbk.bak"))
    assert b"main;steady_work" in root_host.read("folded")


def test_old_segments_and_their_binaries_go(root_host):
    result = root_host.run("""
        group=$(new_cgroup)
        start_agent out -G $group -F 999 --interval 50ms --max-age 1s
        in_cgroup $group steady 0.1
        wait_for '[ -n "$(ls out/binaries)" ]'
        wait_for '[ -z "$(ls out/binaries)" ]'
        wait_for '! lookback report -i out --format folded 2>&1 | grep -q steady_work'
        stop_agent
        lookback status -i out --format json
    """)
    assert 0 < result.json()["covered_ns"] < 3e9


def test_one_agent_a_folder_and_its_open_segment_reads(root_host):
    result = root_host.run(f"""
        {BUSY}
        start_agent out -G $group -F 999 --interval 100ms
        echo $AGENT >pid
        lookback agent -o out -G $group 2>agent.err || echo $? >agent.status
        lookback record -o out -- true 2>record.err || echo $? >record.status
        next_window out
        lookback report -i out --since 1m --format folded
    """)
    for command in ("agent", "record"):
        assert root_host.read(f"{command}.status") == b"1\n"
        message = root_host.read(f"{command}.err").decode()
        assert f"another agent (pid {int(root_host.read('pid'))})" in message
    assert len(list(root_host.path.glob("out*/*.lbk"))) == 1
    assert result.folded().share("main", "steady_work") > 50


def test_nothing_secret_is_stored_and_nothing_is_public(root_host):
    root_host.run("""
        umask 0
        TOKEN=hunter2 lookback record -o out -- steady 0.1 hunter2
    """)
    out = root_host.path / "out"
    assert [path for path in [out, *out.rglob("*")] if path.stat().st_mode & 0o027] == []
    stored = next(out.glob("*.lbk")).read_bytes()
    for frame in list(re.finditer(ZSTD_MAGIC.replace(b"(", rb"\("), stored)):
        unpack = subprocess.run(["zstd", "-dcf"], input=stored[frame.start():], capture_output=True)
        stored += unpack.stdout
    assert b"steady_work" in stored and b"hunter2" not in stored


def test_what_sudo_records_belongs_to_its_user(root_host):
    result = root_host.run("""
        cp $(command -v lookback) $WORKLOADS/steady .
        for run in 1 2; do
            (umask 077; SUDO_UID=65534 SUDO_GID=65534 lookback record -o out -- ./steady 0.1)
        done
        rm steady
        as_nobody ./lookback report -i out.old --format folded >folded
        as_nobody ./lookback status -i out >/dev/null
        as_nobody ./lookback annotate -i out --format json steady_work
        setpriv --reuid 1 --regid 65534 --clear-groups ls out 2>denied || true
        as_nobody find out out.old -mindepth 1 -delete
    """)
    assert b"steady_work" in root_host.read("folded")
    assert result.json()["instructions"]
    assert b"Permission denied" in root_host.read("denied")


def test_the_lookback_group_reads_an_agents_data(root_host):
    result = root_host.run(f"""
        {BUSY}
        cp $(command -v lookback) .
        echo lookback:x:4242: >group
        unshare --mount sh -c "mount --bind group /etc/group && umask 077 &&
            exec lookback agent -o out -G $group -F 999 --duration 0.5s"
        member() {{ setpriv --reuid 65534 --regid 65534 --groups 4242 "$@"; }}
        as_nobody ./lookback status -i out 2>denied || true
        member touch out/planted 2>>denied || true
        member cat out/binaries/* out/agent.status >/dev/null
        member ./lookback report -i out --format folded
    """)
    assert result.folded().share("steady_work") > 50
    assert root_host.read("denied").count(b"Permission denied") == 2
    assert b"join the group lookback" in root_host.read("denied")


@pytest.mark.parametrize("command, cause", [
    ("record -- no-such-command", "no such command"),
    ("record -- ./script", "CRLF"),
    ("record --max-size 1 -- true", "at least 16K"),
    ("record --metrics-file no/such/folder -- true", "--metrics-file"),
    ("record --metrics-file fifo -- true", "not a regular file"),
    ("agent -o lookback.data -p $$ --max-size 16K --metrics-file fifo", "not a regular file"),
])
def test_a_failed_start_moves_and_deletes_nothing(root_host, command, cause):
    def files():
        return {p: p.is_file() and p.read_bytes() for p in root_host.path.rglob("*")}

    root_host.write("script", "#!/bin/sh\r\n")
    root_host.run("""
        chmod +x script; mkfifo fifo
        for run in 1 2; do lookback record -- steady 0.02; done
    """)
    before = files()
    result = root_host.run(f"lookback {command}", check=False)
    assert result.status != 0 and cause in result.stderr
    assert files() == before


def test_record_under_a_parent_that_ignores_its_children(root_host):
    result = root_host.run("""
        env --ignore-signal=CHLD lookback record --cache-dir cache -- sh -c 'steady 0.1; exit 3' ||
            echo $? >status
        lookback report --format folded
    """)
    assert root_host.read("status") == b"3\n"
    assert result.folded().share("main", "steady_work") > 50
