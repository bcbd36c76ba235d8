"""`lookback push` and clickhouse:// inputs on real servers, against the same segments as files."""

import itertools
import json
import os
import re
import signal
import subprocess
from contextlib import ExitStack, closing

import pytest

from clickhouse_server import PASSWORD, PROGRAM, Relay, Server
from harness import BUILD, ROOT, Host

pytestmark = pytest.mark.skipif(not PROGRAM, reason="clickhouse-server is not installed")

START = 1798761600  # simulate_hosts's first window
MONDAY = START + 3 * 86400
EVERYTHING = "report -s host,pid,symbol -e wall"
NUMBERS = itertools.count()


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with ExitStack() as stack:
        shards = [Server(tmp_path_factory.mktemp("shard")) for _ in range(2)]
        for shard in shards:
            stack.callback(shard.kill)
            shard.join(shards)
            shard.start()
        yield shards


@pytest.fixture
def server(servers):
    return servers[0]


@pytest.fixture
def database():
    return f"test{next(NUMBERS)}"


def make_cluster(servers, database):
    for shard in servers:
        shard.apply("schema.sql", f"{database}_shard")
        shard.apply("cluster.sql", database)


@pytest.fixture(scope="module")
def fleet(servers):
    """Four hosts, as `files` and on two shards: across the start of a week, and after a gap."""
    make_cluster(servers, "fleet")
    with closing(Host()) as host:
        host.url = servers[0].url("fleet")
        host.run(f"""
            simulate_hosts --hosts 4 --windows 12 --per-segment 5 --stacks 300 \\
                --start {MONDAY - 60} files
            simulate_hosts --hosts 2 --windows 3 --stacks 300 --start {MONDAY + 600} files
            lookback push -i files --clickhouse {host.url}
        """)
        yield host


def unordered(value):
    if isinstance(value, dict):
        return {key: item if key == "stack" else unordered(item) for key, item in value.items()}
    if isinstance(value, list):
        return sorted(map(unordered, value), key=json.dumps)
    return value


def view(host, source, arguments):
    text = host.run(f"lookback {arguments} -i {source} --format json").stdout
    return unordered(json.loads(text.replace(source, "INPUT")))


def assert_same(host, url, arguments=EVERYTHING, files="files"):
    expected = view(host, files, arguments)
    assert view(host, url, arguments) == expected
    return expected


def count(server, database, table):
    return int(server.sql(f"SELECT count() FROM {table}", database))


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "-s symbol --children",
        "-s symoff,state -e offcpu-time",
        "-s tgid,pid,cgroup,unit,container,pod,namespace,host",
        "-s label:track,label:zone,dso -H",
        "-s time,host",
        "-s time,comm --time-quantum 30s",
        "-s time --time-quantum 1s",
        f"--since @{MONDAY - 26} --until @{MONDAY + 14}",
        f"--since @{MONDAY + 1} --until @{MONDAY + 2}",
        "--host host-1,host-3 -s host",
        "--label track=canary -s host,symbol",
        "--label track!=canary --label zone=z0 --label zone=z1 -s host",
        "--pid 1004,2008 --tid 1005,1006,2008 -s pid",
        "--cgroup /pods/svc1,/pods/svc2/3,/pods/sv -s cgroup",
        "--container svc1,0200,00 -s container",
        "--unit svc0 --namespace system --pod svc0-2 -s pod",
        r"""--comms 'it'\''s \ "x"','<b>\xff\x09%_' --host host-0""",
        "--symbols regressed,sys_4950 --dsos lib1.so",
        "--focus DROP --ignore-callees '^work_1' --ignore work_77",
    ],
)
def test_two_shards_report_as_the_files_do(fleet, arguments):
    assert assert_same(fleet, fleet.url, f"report {arguments}")["rows"]


@pytest.mark.parametrize("arguments", ["", "--host host-3", "--comms api --pod svc1-1"])
def test_header_and_stacks_are_the_files(fleet, arguments):
    ours, theirs = (
        fleet.run(f"lookback report -i {source} --format folded {arguments}")
        for source in (fleet.url, "files")
    )
    assert ours.folded() == theirs.folded() and ours.folded().total() > 0
    assert ours.stderr.replace(fleet.url, "files") == theirs.stderr
    assert ("Gap:" in ours.stderr) == ("host-3" not in arguments)


@pytest.mark.parametrize("arguments", ["", f"--until @{MONDAY - 20} --comms api"])
def test_each_wait_is_listed_once(fleet, arguments):
    waits = assert_same(fleet, fleet.url, f"waits {arguments}")["waits"]
    assert len(waits) == (4 if arguments else 4 * 4 + 2)


def test_diff_finds_what_the_canary_does(fleet):
    rows = [
        fleet.run(
            f"lookback diff -i {source} --base-label track=stable --label track=canary "
            "-s symbol --format json"
        ).json()["rows"]
        for source in (fleet.url, "files")
    ]
    assert rows[0][0]["symbol"] == "regressed"
    assert unordered(rows[0]) == unordered(rows[1])


def test_pprof_reads_the_same_from_the_server(fleet):
    ours, theirs = (
        fleet.run(f"""
            lookback export -i {source} -e cpu-clock --pprof out.gz
            go tool pprof -top -symbolize=none -tagfocus=track=canary out.gz | grep %
        """).stdout
        for source in (fleet.url, "files")
    )
    assert sorted(ours.splitlines()) == sorted(theirs.splitlines()) and "regressed" in ours


@pytest.mark.skipif(os.geteuid() != 0, reason="recording needs root")
def test_a_real_recording_reads_and_annotates_the_same(host, server, database):
    url = server.url(database)
    host.run(f"""
        lookback record -o files -- /usr/bin/python3 -c 'for _ in range(2000000): pass'
        lookback push -i files --clickhouse {url}
    """)
    assert_same(host, url, "report -e wall --children")
    listing = assert_same(host, url, "annotate -e cpu-clock _PyEval_EvalFrameDefault")
    assert sum(line["samples"][0] for line in listing["instructions"]) > 0


def test_hosts_and_shards_share_stacks(fleet, servers):
    """Kernel addresses differ between the hosts. One more stack is the canary's own."""
    for shard in servers:
        assert count(shard, "fleet_shard", "windows") + count(shard, "fleet_shard", "stacks") > 0
        shard.sql("OPTIMIZE TABLE stacks FINAL", "fleet_shard")
    assert servers[0].sql("SELECT count() FROM stacks GROUP BY week", "fleet") == "301\n301"


def test_selected_names_stay_data(fleet, servers):
    attack = r"""'x'\'') OR 1=1; DROP TABLE windows; --\'"""
    for option in ["comms", "cgroup", "container", "pod"]:
        assert view(fleet, fleet.url, f"report --{option} {attack}")["total_samples"] == 0
    result = fleet.run(f"lookback report -i {fleet.url} --label k={attack}", check=False)
    assert result.status == 1 and "no host that" in result.stderr
    assert count(servers[0], "fleet", "windows") == 54


def test_empty_range_says_what_is_covered(fleet):
    result = fleet.run(f"lookback report -i {fleet.url} --until @{START}", check=False)
    assert result.status == 1 and "2027-01-03 23:59:00" in result.stderr


def test_query_with_a_shard_down_fails(fleet, servers):
    """The reader's profile on the server asks to skip such shards."""
    login = f"LOOKBACK_CLICKHOUSE_USER=reader LOOKBACK_CLICKHOUSE_PASSWORD='{PASSWORD}'"
    servers[1].kill()
    result = fleet.run(f"{login} lookback report -i {fleet.url}", check=False)
    servers[1].start()
    assert (result.status, result.stdout) == (1, "")
    assert "a shard did not answer" in result.stderr
    assert_same(fleet, fleet.url)


def test_push_makes_the_schema_and_sends_only_what_is_new(host, server, database):
    push = f"as_nobody lookback push -i files --clickhouse {server.url(database)}"
    if os.geteuid() != 0:
        push = push.removeprefix("as_nobody")
    said = host.run(f"""
        simulate_hosts files; chmod -R a+r files; {push}; {push}
        simulate_hosts --first-host 1 --windows 2 files; chmod -R a+r files; {push}
    """).stderr
    assert re.findall(r"sent (\d+) new", said) == ["6", "0", "2"]
    assert_same(host, server.url(database))


def test_a_window_stored_twice_counts_once(host, server, database):
    host.run(f"simulate_hosts files; lookback push -i files --clickhouse {server.url(database)}")
    columns = [line.split()[0] for line in server.sql("DESC windows", database).splitlines()]
    again = ", ".join("rand64()" if name == "copy" else name for name in columns)
    server.sql(f"INSERT INTO windows SELECT {again} FROM windows", database)
    assert count(server, database, "windows") == 12
    assert_same(host, server.url(database))
    assert "Lost: 3 " in host.run(f"lookback report -i {server.url(database)}").stdout


@pytest.mark.parametrize(
    "victim, table, share",
    [
        ("pusher", "stacks", 0.5),
        ("pusher", "windows", 0.5),
        ("pusher", "windows", 1),
        ("link", "windows", 1),
        ("first shard", "windows", 0.9),
        ("second shard", "stacks", 1),
    ],
)
def test_kill_in_the_middle_of_an_insert(host, servers, database, victim, table, share):
    make_cluster(servers, database)
    host.run("simulate_hosts --hosts 6 --rows 200 files")
    shard = {"first shard": servers[0], "second shard": servers[1]}.get(victim)

    def strike():
        if victim == "pusher":
            pusher.kill()
        elif shard:
            shard.kill()

    with Relay(servers[0], table, share, strike) as relay:
        push = ["push", "-i", host.path / "files", "--clickhouse", relay.url(database)]
        with subprocess.Popen([BUILD / "lookback", *push, "--follow"]) as pusher:
            try:
                assert relay.broke.wait(60)
                if shard:
                    shard.start()
            finally:
                pusher.send_signal(signal.SIGTERM)
        if victim == "pusher":
            host.run(f"lookback push -i files --clickhouse {relay.url(database)}")
    assert_same(host, servers[0].url(database))


def stored(server, database, windows):
    """A shell condition."""
    query = f"SELECT count() >= {windows} FROM {database}.windows"
    return f"\"curl -s -d '{query}' http://127.0.0.1:{server.http_port}/ | grep -qx 1\""


def test_follow_tails_segments_as_they_grow(host, server, database):
    host.run(f"""
        lookback push -i files --clickhouse {server.url(database)} --follow --interval 20ms &
        simulate_hosts --windows 12 --per-segment 5 --delay 80 files
        wait_for {stored(server, database, 12)}
        kill $!; wait $!
    """)
    assert count(server, database, "windows") == 12
    assert_same(host, server.url(database))


def test_follow_outlasts_an_outage_and_tells_of_deleted_data(host, server, database):
    host.run("simulate_hosts --per-segment 2 files")
    first = min((host.path / "files").iterdir())

    with Relay(server, "windows", 0, first.unlink) as relay:
        said = host.run(f"""
            lookback push -i files --clickhouse {relay.url(database)} --follow &
            wait_for {stored(server, database, 4)}
            kill $!; wait $!
        """).stderr
    assert re.search(f"trying again.*retention deleted {first.name}.*caught up", said, re.S)
    assert said.count("retention") == 1
    assert_same(host, server.url(database))


def test_push_tells_of_data_deleted_while_it_was_not_running(host, server, database):
    said = host.run(f"""
        simulate_hosts --windows 8 --per-segment 2 all; set -- all/*
        for segment in $1 $2 $4; do
            rm -rf files; mkdir files; cp $segment files
            lookback push -i files --clickhouse {server.url(database)}
        done
    """).stderr
    assert re.findall("nothing of host-0 from .* (.*) UTC to .* (.*) UTC.*retention", said) == [
        ("00:00:40", "00:01:00")
    ]


def test_bad_segment_is_named_and_the_rest_sent(host, server, database):
    result = host.run(
        f"""
        simulate_hosts files; seq 100 >files/a.lbk
        lookback push -i files --clickhouse {server.url(database)}
        """,
        check=False,
    )
    assert result.status == 1 and "a.lbk" in result.stderr
    assert count(server, database, "windows") == 6


def test_expiry_as_documented(host, server, database):
    url = server.url(database)
    host.run(f"""
        simulate_hosts old; simulate_hosts --start {MONDAY} files
        lookback push -i old --clickhouse {url}; lookback push -i files --clickhouse {url}
        {ROOT}/deploy/clickhouse/expire.sh {database} 2027-01-04 \\
            --host 127.0.0.1 --port {server.tcp_port}
    """)
    assert server.sql("SELECT DISTINCT week FROM stacks", database) == "2027-01-04"
    assert "[unknown]" not in str(assert_same(host, url))

    server.sql("ALTER TABLE frames DROP PARTITION '2027-01-04'", database)
    assert "read [unknown]" in host.run(f"lookback report -i {url}").stdout


def test_credentials_come_from_a_file_and_are_never_shown(fleet):
    fleet.write("good", f"\ufeff# a comment\r\n user = reader \r\npassword={PASSWORD}\r\n")
    fleet.write("wrong", "user = reader\npassword = s3cret-but-wrong\n")
    fleet.write("bare", "s3cret\n")
    report = "LOOKBACK_CLICKHOUSE_CREDENTIALS={} lookback report -i {}"
    assert "regressed" in fleet.run(report.format("good", fleet.url)).stdout
    for file, url, status, cause in [
        ("wrong", fleet.url, 1, "refused the login"),
        ("bare", fleet.url, 2, "bare, line 1"),
        ("good", fleet.url.replace("//", "//reader:s3cret@"), 2, "takes no user"),
        ("good", fleet.url + "?password=s3cret", 2, "takes no user"),
    ]:
        result = fleet.run(report.format(file, f"'{url}'"), check=False)
        assert result.status == status and cause in result.stderr
        assert "s3cret" not in result.stdout + result.stderr and "reader" not in result.stderr


def test_tls_is_verified(fleet, servers):
    server, other = servers
    report = "LOOKBACK_CLICKHOUSE_CA_FILE={} lookback report -i clickhouses://{}:%d/fleet"
    report %= server.https_port
    assert "regressed" in fleet.run(report.format(server.certificate, "127.0.0.1")).stdout
    for authority, name in [
        ("", "127.0.0.1"),
        (other.certificate, "127.0.0.1"),
        (server.certificate, "localhost"),
    ]:
        result = fleet.run(report.format(authority, name), check=False)
        assert result.status == 1 and "certificate" in result.stderr


@pytest.mark.slow
def test_the_unit_reads_the_folder_and_its_credentials(boot):
    """No server runs in the guest, so the pusher gets as far as the refused connection."""
    said = boot("6.12", systemd=True).run(f"""
        mkdir -p /upper /work /etc/lookback /run/systemd/system
        mount -t overlay -o lowerdir=/usr,upperdir=/upper,workdir=/work none /usr
        cp {BUILD}/lookback /usr/bin
        cp $ROOT/deploy/clickhouse/lookback-push.service /run/systemd/system
        systemd-sysusers $ROOT/deploy/systemd/lookback.sysusers
        simulate_hosts /var/lib/lookback
        chgrp -R lookback /var/lib/lookback; chmod 750 /var/lib/lookback
        echo CLICKHOUSE=clickhouses://127.0.0.1/fleet >/etc/lookback/push.env
        (umask 77; echo 'password = s3cret' >/etc/lookback/clickhouse.credentials)
        systemctl daemon-reload; systemctl start lookback-push
        wait_for 'journalctl -u lookback-push | grep -q -e "trying again" -e Failed'
        systemctl stop lookback-push
        journalctl -o cat -u lookback-push; systemctl show -p Result lookback-push
    """, timeout=400).stdout
    assert "connect to 127.0.0.1 port 8443" in said and "Result=success" in said
    assert "denied" not in said
