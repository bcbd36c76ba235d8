"""`make install`, and the Debian package with its unit under a real systemd."""

import json
import re

import pytest

from harness import BUILD, ROOT

MAKE = f"make -s -C {ROOT} B={BUILD.relative_to(ROOT) if ROOT in BUILD.parents else BUILD}"
# The scope spares the emulator from indexing all of systemd.
CONFIG = "freq = 199\ninterval = 1s\nmetrics-file = /run/lookback/m.prom\ncgroup = work.slice\n"


def test_install_runs_from_its_prefix_and_keeps_the_config(host):
    result = host.run(f"""
        {MAKE} install DESTDIR=$PWD PREFIX=/opt/lb
        echo 'freq = 7' >etc/lookback/agent.conf
        {MAKE} install DESTDIR=$PWD PREFIX=/opt/lb
        PATH=/usr/bin opt/lb/bin/lookback record --help
    """)
    assert result.stdout.startswith("Usage: lookback record")
    assert host.read("etc/lookback/agent.conf") == b"freq = 7\n"
    unit = host.read("opt/lb/lib/systemd/system/lookback.service")
    assert b"ExecStart=/opt/lb/bin/lookback-agent " in unit
    assert (host.path / "opt/lb/share/man/man1/lookback.1").exists()


@pytest.fixture(scope="module")
def package(machines):
    machines("host").run(f"{MAKE} deb")
    return f"{BUILD}/lookback_*.deb"


def test_the_packaged_docs_link_only_to_what_is_there(host, package):
    host.run(f"dpkg-deb -x {package} .")
    targets = [
        page.parent / link
        for page in (host.path / "usr/share/doc/lookback").rglob("*.md")
        for link in re.findall(r"\]\((?!\w+://)([^)#]+)", page.read_text())
    ]
    assert len(targets) > 20 and [path for path in targets if not path.exists()] == []


def test_the_packaged_manual_and_completion_have_every_option(host, package):
    host.run(f"dpkg-deb -x {package} .")
    commands = re.findall(r"^  (\w+)  ", host.run("lookback --help").stdout, re.M)
    assert "record" in commands
    for command in set(commands) - {"version"}:
        usage = host.run(f"lookback {command} --help").stdout
        options = set(re.findall(r"^ +(?:-\w, )?(--[\w-]+)", usage, re.M))
        page = host.run(f"MANWIDTH=1000 man --warnings -M usr/share/man lookback-{command}")
        offered = host.run(f"""
            . usr/share/bash-completion/completions/lookback
            COMP_WORDS=(lookback {command} --) COMP_CWORD=2
            _lookback lookback -- {command}
            echo "${{COMPREPLY[@]}}"
        """).stdout.split()
        assert page.stderr == "" and options <= set(re.findall(r"--[\w-]+", page.stdout)), command
        assert set(offered) == options | {"--help"}, command


def test_the_package_under_systemd(package, boot):
    guest = boot("6.12", systemd=True)
    guest.write("agent.conf", CONFIG)
    guest.run(f"""
        mkdir -p /upper /work /var/lib/dpkg
        mount -t overlay -o lowerdir=/usr,upperdir=/upper,workdir=/work none /usr
        install -m 755 $WORKLOADS/steady /var/tmp/private
        cp {package} .
        rm -f /usr/sbin/policy-rc.d  # the host's /usr has one if it is a container
        PATH=/usr/sbin:/usr/bin
        systemctl start work.slice
        install -D agent.conf /etc/lookback/agent.conf
        dpkg -i --force-depends --force-confold lookback_*.deb 2>/dev/null
        systemctl is-active lookback || {{ journalctl -u lookback >&2; exit 1; }}

        # Another user's program, which only they may read, and which is deleted before it is seen.
        chown 1000 /var/tmp/private
        chmod 700 /var/tmp/private
        job=/sys/fs/cgroup/work.slice/job.service
        mkdir $job
        setpriv --reuid 1000 /var/tmp/private &
        wait_for "grep -qx private /proc/$!/comm"
        rm /var/tmp/private
        echo $! >$job/cgroup.procs
        wait_for '(($(agent_figure /var/lib/lookback cpu-clock) > 50))'
        kill -STOP $!
        next_window /var/lib/lookback

        member() {{ setpriv --reuid 65534 --regid 65534 --groups lookback "$@"; }}
        member lookback status --check --format json >status
        member lookback report --unit job.service --format folded >folded
        member lookback report -e offcpu-time --format folded >waits
        systemctl show lookback >unit
        cp /proc/$(systemctl show -P MainPID lookback)/status process
        as_nobody grep -q lookback_windows_total /run/lookback/m.prom
        dpkg --remove lookback
        dpkg -i --force-depends lookback_*.deb 2>/dev/null
        systemctl is-active lookback
        dpkg --purge lookback
        ! pgrep lookback-agent || exit 1
        [ ! -e /var/lib/lookback ] && [ ! -e /usr/bin/lookback ]
    """, timeout=400)
    assert json.loads(guest.read("status"))["state"] == "running"
    assert b";main;steady_work" in guest.read("folded")
    assert b";get_signal_[k]" in guest.read("waits")
    unit = dict(line.split("=", 1) for line in guest.read("unit").decode().splitlines())
    assert (unit["NRestarts"], unit["UnitFileState"]) == ("0", "enabled")
    assert int(unit["WatchdogTimestampMonotonic"]) > 0
    process = dict(line.split(":\t", 1) for line in guest.read("process").decode().splitlines())
    assert not process["Uid"].startswith("0") and process["Seccomp"] == "2"
    assert int(process["CapBnd"], 16).bit_count() == 7
