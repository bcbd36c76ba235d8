"""Lookback and perf read the same perf.data, and must agree."""

import re

import pytest
from harness import SHARED, WORKLOADS, Host
from perf_memory import BASE, memory_recording
from perf_oracle import NAMELESS, lookback_counts, perf_counts, perf_tables, plain_symbol

PUBLIC = SHARED / "data/perf"
SIX = "cycles instructions cache-references cache-misses branches branch-misses"
PUBLIC_EVENTS = {
    "armv7-3.4": SIX,
    "callgraph-3.8": "cycles",
    "forkexit-3.8": "cycles",
    "group_desc-4.14": "cache-references branch-misses",
    "hybrid_topology": "cpu_core/cycles:ppp/",
    "i686-3.4": SIX,
    "lost_samples-4.4": "cycles instructions branch-instructions",
    "piped.header_features_aligned-6.12": "cycles:u",
    "remmap-3.2": "cycles",
    "weight_struct": "MEM_TRANS_RETIRED.LOAD_LATENCY:ldlat=64:precise=2:mh:mg:pinned",
}

RECORD = "perf record -q -F 2000 -e cpu-clock"
FORMS = {
    "flat": f"{RECORD} -o flat -- perf_subject 100",
    "pointers": f"{RECORD} -g -o pointers -- perf_subject 200",
    "dwarf": f"{RECORD} --call-graph dwarf,2048 -m 1024 -o dwarf -- perf_subject 100",
    "compressed": f"{RECORD} -g -z -o compressed -- perf_subject 100",
    "pipe": f"{RECORD} -g -o - -- perf_subject 100 >pipe",
    "directory": f"{RECORD} -g --threads -o directory -- perf_subject 100",
    "ids-in-mappings": f"{RECORD} --buildid-mmap -o ids-in-mappings -- perf_subject 100",
}
KEYS = "comm,dso,symbol"


@pytest.fixture(scope="module")
def recorded():
    """Without its BPF thread, perf exits a second sooner."""
    host = Host()
    host.run("\n".join(FORMS.values()).replace(" -q ", " -q --no-bpf-event "))
    yield host
    host.close()


@pytest.mark.parametrize("name", PUBLIC_EVENTS)
def test_public_files_give_their_count_and_perfs_totals(host, name):
    data = PUBLIC / f"perf.data.{name}"
    if not data.exists():
        pytest.skip(f"{PUBLIC} is absent")
    listed = re.search(rf"`{data.name}` \| (\d+)", (PUBLIC / "README.md").read_text())
    ours = [lookback_counts(host, data, "comm,dso", f"-e {event}")
            for event in PUBLIC_EVENTS[name].split()]
    assert sum(n for c in ours for key, n in c.items() if key[-1] == "samples") == int(listed[1])
    assert ours == perf_counts(host, data, "comm,dso", "-g none")


@pytest.mark.parametrize("form", FORMS)
def test_rows_match(recorded, form):
    ours = lookback_counts(recorded, form, KEYS)
    assert ours["second", "perf_subject", "leaf_b", "samples"] > 0
    assert [ours] == perf_counts(recorded, form, KEYS, "-g none")


def children(host, form):
    """The subject's own functions. Elsewhere perf may give a final call to the next function."""
    [table] = perf_tables(host, f"-i {form} --children -g none -s {KEYS} -w 9,9,99,99,99")
    theirs = {(comm, plain_symbol(symbol)): float(share.rstrip("%"))
              for share, _, comm, dso, symbol, *_ in table
              if dso == "perf_subject" and plain_symbol(symbol) != NAMELESS}
    rows = host.run(f"lookback report -i {form} --children -s {KEYS} --percent-limit 0 "
                    "--format json").json()["rows"]
    ours = {(row["comm"], row["symbol"]): row["children_percent"] for row in rows
            if row["dso"] == "perf_subject" and plain_symbol(row["symbol"]) != NAMELESS}
    assert ours["second", "collect"] > 1
    return ours, theirs


def test_children_match(recorded):
    ours, theirs = children(recorded, "pointers")
    assert ours == pytest.approx(theirs, abs=0.011)


def test_dwarf_children_match_but_for_the_stacks_that_perf_cannot_finish(recorded):
    ours, theirs = children(recorded, "dwarf")
    script = recorded.run("perf script -i dwarf -F tid,ip,sym --no-inline").stdout
    callers = script.strip().split("\n\n")
    # perf also stops at clone3 in the thread that calls it, where there is no CFI.
    finished = re.compile(r" (_start|start_thread\s+\w+ clone3)$")
    unfinished = sum(not finished.search(stack) for stack in callers)
    assert unfinished < len(callers) / 5
    for key in ours | theirs:
        extra = ours.get(key, 0) - theirs.get(key, 0)
        assert -0.011 <= extra <= 100 * unfinished / len(callers) + 0.011, key


def test_ignore_callees_matches(recorded):
    """perf applies it only to chains that the kernel took."""
    option = "--ignore-callees '^collect$'"
    ours = lookback_counts(recorded, "pointers", KEYS, option)
    assert ours["second", "perf_subject", "collect", "samples"] > 0
    assert [ours] == perf_counts(recorded, "pointers", KEYS, f"-g folded,100 {option}")


def test_dwarf_stacks_reach_the_entry_point(recorded):
    stacks = recorded.run("lookback report -i dwarf --format folded").folded()
    in_leaves = [stack for stack in stacks if stack[-1] in ("leaf_a", "leaf_b")]
    assert {stack[:2] for stack in in_leaves} == {("perf_subject", "_start"), ("second", "clone3")}
    assert max(stack.count("collect") for stack in in_leaves) == 9


@pytest.mark.parametrize("symbol", ["leaf_a", "leaf_b"])
def test_annotate_matches(recorded, symbol):
    text = recorded.run(f"perf annotate -i pointers --stdio -n --no-source {symbol}").stdout
    theirs = {int(address, 16): int(count)
              for count, address in re.findall(r"^ +(\d+) +: +([0-9a-f]+):", text, re.M)}
    recorded.run(f"lookback import pointers -o imported-{symbol}")
    for data in ("pointers", f"imported-{symbol}"):
        listing = recorded.run(f"lookback annotate -i {data} --format json {symbol}").json()
        ours = {int(str(i["address"]), 0): i["samples"][0] for i in listing["instructions"]}
        assert sum(ours.values()) > 0
        assert ours == theirs


def test_groups_and_leader_sampling_match(host):
    host.run("perf record -q --no-bpf-event -F 2000 -e '{cpu-clock,page-faults}:S' -o group "
             "-- perf_subject 100")
    ours = [lookback_counts(host, "group", KEYS, f"-e {e}") for e in ("cpu-clock", "page-faults")]
    assert ours == perf_counts(host, "group", KEYS)


def test_jit_code_is_named_from_its_perf_map(host):
    host.run("""
        perf record -q --no-bpf-event -F 2000 -e cpu-clock -o jit -- \\
            node --perf-basic-prof -e 'require("fs").writeFileSync("pid", `${process.pid}`)
                function churn() { let s = 0; for (let i = 0; i < 5e7; i++) s ^= i; return s }
                churn()'""")
    try:
        ours = lookback_counts(host, "jit", "dso,symbol")
        [theirs] = perf_counts(host, "jit", "dso,symbol")
    finally:
        host.run("rm /tmp/perf-$(cat pid).map")
    hottest = max((key for key in ours if "churn" in key[1]), key=ours.__getitem__)
    assert ours[hottest] == theirs[hottest]


def perf_c2c(host, display):
    """The summary by label, and for each line its row's numbers and its accesses' rows."""
    text = host.run(f"perf c2c report -i memory --stdio -d {display} -c tid,iaddr").stdout
    head, pareto = text.split("Shared Cache Line Distribution Pareto")
    summary = dict(re.findall(r"^  (\S.*?) +: +(\d+)$", head, re.M))
    rows = [line.split() for line in head.splitlines() if re.match(r" +\d+ +0x", line)]
    blocks = re.split(r"-{20,}\n.*\n +-{20,}\n", pareto)[1:]
    return summary, [(row, [line.split() for line in block.splitlines() if "%" in line])
                     for row, block in zip(rows, blocks)]


C2C_SUMMARY = {
    "Total records": "samples",
    "Locked Load/Store Operations": "locked_samples",
    "Load Operations": "loads",
    "Load Fill Buffer Hit": "load_fb",
    "Load L1D hit": "load_l1",
    "Load Local HITM": "lcl_hitm",
    "Load Remote HITM": "rmt_hitm",
    "Load HIT Local Peer": "lcl_peer",
    "Load HIT Remote Peer": "rmt_peer",
    "Load Local DRAM": "load_lcl_dram",
    "Store Operations": "stores",
    "Store L1D Hit": "store_l1_hit",
    "Store L1D Miss": "store_l1_miss",
    "Store No available memory level": "store_na",
}


@pytest.mark.parametrize("display", ["tot", "lcl", "rmt", "peer"])
def test_c2c_matches(host, display):
    memory_recording(WORKLOADS / "perf_subject").write(host.path / "memory")
    summary, lines = perf_c2c(host, display)
    ours = host.run(f"lookback c2c -i memory -d {display} --format json").json()
    assert ours["source"] == "hardware"
    assert {label: ours["summary"][name] for label, name in C2C_SUMMARY.items()} == {
        label: int(summary[label]) for label in C2C_SUMMARY}
    assert len(lines) == 4
    assert [line["address"] for line in ours["lines"]] == [row[1] for row, _ in lines]

    kind = "peer" if display == "peer" else "hitm"
    ranked = f"{display}_hitm" if display in ("lcl", "rmt") else kind
    stores = ["store_l1_hit", "store_l1_miss", "store_na"]
    for line, (row, accesses) in zip(ours["lines"], lines):
        assert [line[name] for name in (kind, f"lcl_{kind}", f"rmt_{kind}", "stores", *stores)] == [
            int(cell) for cell in row[5:8] + row[10:14]]
        shares = [f"rmt_{kind}", f"lcl_{kind}", *stores]
        by_place = {(a["offset"], a["tid"], BASE + int(a["code_address"], 16)): a
                    for a in line["accesses"] if a[ranked] or a["stores"]}
        assert len(by_place) == len(accesses)
        for cells in accesses:
            access = by_place[int(cells[5], 16), int(cells[8].split(":")[0]), int(cells[9], 16)]
            assert [access[name] for name in shares] == [
                round(float(share.rstrip("%")) * line[name] / 100)
                for name, share in zip(shares, cells)]
            assert [access[f"{name}_cycles"] for name in shares[:2]] == pytest.approx(
                [int(cell) for cell in cells[10:12]], abs=1)
            assert access["symbol"] in cells and access["srcline"] in cells
