"""`lookback status`, --metrics-file, the config file and systemd's protocol."""

import json
import re
import socket

from harness import ROOT

METRIC = re.compile(r'(lookback_\w+(?:\{\w+="[^"]*"(?:,\w+="[^"]*")*\})?) (\d+(?:\.\d+)?)')


def test_status_and_metrics_agree_with_the_data(root_host):
    root_host.write("conf", "\ufefffreq = 997\r\n max-size=10M \r\nmetrics-file = m.prom\r\n")
    root_host.run("""
        group=$(new_cgroup)
        umask 027  # as in the unit
        start_agent out --config conf -G $group --interval 100ms
        in_cgroup $group steady 0.2
        next_window out
        lookback status -i out --check >running
        awk '/VmRSS/ { print $2 * 1024 }' /proc/$AGENT/status >resident
        echo $AGENT >pid
        stop_agent
    """)
    assert f"running, pid {int(root_host.read('pid'))}" in root_host.read("running").decode()
    checked = root_host.run("lookback status -i out --check --format json", check=False)
    status, agent = checked.json(), checked.json()["agent"]
    assert (checked.status, status["state"]) == (1, "stopped")
    samples = root_host.run("lookback report -i out --format json").json()["total_samples"]
    assert agent["samples"]["cpu-clock"] == samples > 100
    on_disk = sum(path.stat().st_size for path in root_host.path.glob("out/*.lbk"))
    assert status["segment_bytes"] == on_disk and status["gaps"] == 0
    assert 0.5 < agent["resident_bytes"] / int(root_host.read("resident")) < 2
    assert 0 < agent["bpf_cpu_ns"] == status["tallies"]["cost.bpf-ns"]
    assert agent["map_bytes"] > agent["unwind_bytes"] > 0 and agent["features"]

    assert (root_host.path / "m.prom").stat().st_mode & 0o777 == 0o644
    lines = root_host.read("m.prom").decode().splitlines()
    matches = [METRIC.fullmatch(line) for line in lines if not line.startswith("#")]
    metrics = {match[1]: float(match[2]) for match in matches if match}
    assert len(metrics) == len(matches)
    assert metrics['lookback_samples_total{event="cpu-clock"}'] == samples
    assert metrics["lookback_frequency_hertz"] == 997
    assert metrics["lookback_disk_limit_bytes"] == 10 << 20
    assert abs(metrics["lookback_cpu_seconds_total"] - agent["cpu_ns"] / 1e9) < 1e-5


def test_status_counts_gaps_and_names_what_it_cannot_read(root_host):
    result = root_host.run("""
        lookback record -o a -- true
        sleep 1.1
        lookback record -o b -- true
        mkdir both
        cp a/*.lbk b/*.lbk both
        echo junk >both/junk.lbk
        lookback status -i both --format json
    """)
    status = json.loads(result.stdout)
    assert (status["state"], status["agent"]) == ("stopped", None)
    assert (status["segments"], status["gaps"]) == (2, 1)
    assert status["covered_ns"] <= status["end_ns"] - status["start_ns"] - 1.1e9
    assert len(status["problems"]) == 1 and "junk.lbk" in status["problems"][0]


def test_readiness_comes_first_and_then_the_watchdog(root_host):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(root_host.path / "notify"))
        manager.settimeout(0)
        root_host.run("""
            NOTIFY_SOCKET=$PWD/notify WATCHDOG_USEC=90000 \
                lookback agent -o out -G $(new_cgroup) --duration 0.3s
        """)
        assert [manager.recv(100) for _ in range(2)] == [b"READY=1", b"WATCHDOG=1"]


def test_the_manual_and_the_sample_config_match_the_options(host):
    text = host.run("lookback agent --help").stdout
    manual = (ROOT / "docs/man/lookback-agent.8").read_text().replace("\\-", "-")
    options = re.findall(r"^ +(?:-\w, )?(--[\w-]+)", text, re.M)
    assert len(options) > 20 and [name for name in options if name not in manual] == []
    config = re.findall(r"^#(\w\S*) = (.*)", (ROOT / "deploy/agent.conf").read_text(), re.M)
    assert len(config) > 5
    for name, value in config:
        assert re.findall(rf"--{name} .*?\[(.*?)\]\n", text.split("Options")[1], re.S)[0] == value
