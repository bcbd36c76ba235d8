"""`lookback annotate` and `diff --annotate` on known samples, and on live recordings."""

import csv
import re

import pytest
from annotated import build, find, instructions, line_of, write_known, write_samples
from known import EPOCH
from perf_writer import KERNEL, PerfWriter

HOT = line_of("HOT", "annotated.h")
CALL = line_of("CALLS")


@pytest.fixture
def at(host):
    build(host)
    return write_known(host)


def text(host, options=""):
    return host.run(f"lookback annotate -i data {options}").stdout


def listing(host, options="", data="data"):
    return host.run(f"lookback annotate -i {data} --format json {options}").json()


def numbers(output, pattern):
    """The counts on the line that matches."""
    return next(line for line in output.splitlines()
                if "│" in line and re.search(pattern, line)).split("│")[0].split()


def test_counts_places_and_parts(host, at):
    result = listing(host, "work")
    assert [(e["name"], e["samples"], e["period"]) for e in result["events"]] == [
        ("cpu-clock", 80, 100000), ("page-faults", 10, 70)]
    by_address = {int(i["address"], 16): i for i in result["instructions"]}
    assert list(by_address) == [a for part in ("work", "work.cold")
                                for a, _ in instructions(host, part)]
    assert {a: i["samples"] for a, i in by_address.items() if any(i["samples"])} == {
        at["div"]: [60, 0], at["mul"]: [15, 0], at["rare"]: [5, 0], at["store"]: [0, 10]}
    divide = by_address[at["div"]]
    assert (divide["file"], divide["line"], divide["function"]) == (
        f"{host.path}/src/annotated.h", HOT, "scramble")
    assert divide["inlined_at"] == [
        {"file": f"{host.path}/src/annotated.c", "line": CALL, "function": "work"}]
    report = host.run("lookback report -i data -e cpu-clock -s symbol --format json")
    assert {part["symbol"]: part["samples"][0] for part in result["parts"]} == {
        name: count for name, count in report.column("symbol").items() if name != "nap"}
    assert listing(host, "work.cold")["instructions"] == result["instructions"]

    rows = list(csv.DictReader(text(host, "work --format csv").splitlines()))
    assert [int(row["cpu-clock period"]) for row in rows] == [
        i["period"][0] for i in result["instructions"]]


@pytest.mark.parametrize("options, expected", [
    ("", ["60.00", "0.00"]),
    ("--percent-type global", ["30.00", "0.00"]),
    ("--percent-type local-hits", ["75.00", "0.00"]),
    ("-n", ["60", "0"]),
    ("--show-total-period", ["60000", "0"]),
    ("-n --show-total-period -e cpu-clock", ["60", "60000"]),
    ("-e page-faults,cpu-clock", ["0.00", "60.00"]),
    ("--dsos prog --percent-type global", ["30.00", "0.00"]),
])
def test_columns(host, at, options, expected):
    assert numbers(text(host, f"work {options}"), "divq") == expected


def test_the_listing(host, at):
    output = text(host, "work -l")
    assert "# Column 1: cpu-clock, 80 samples, period 100us, 50.00% of the event; 5 of" in output
    assert "# Column 2: page-faults, 10 samples, period 70," in output
    assert re.search(rf"lines\n +90.00 +0.00 │ annotated.h:{HOT}: return", output)
    assert f"// scramble in annotated.h, inlined at annotated.c:{CALL}" in output
    label = re.search(r"┌> +\w+ (L\d+): movb", output)[1]
    assert re.search(rf"└─ +\w+ +jne +{label}\n", output)
    assert re.search(r"callq +nap\n", output) and "(%rip)  # checksum" in output
    assert "work.cold:" in output and "complain(value);" in output
    assert re.search(r"callq +nanosleep@plt", text(host, "nap"))
    assert re.search(r"div +r\w+\n", text(host, "work -M intel"))
    assert "HOT" not in text(host, "work --no-source")
    assert re.search(r" e8( ..){4} +callq 0x\w+ <nap>", text(host, "work --asm-raw"))


def test_locations(host, at):
    none, line, full = (text(host, f"work --location {mode}") for mode in ("none", "line", "full"))
    assert " nap(); " in none and not re.search(r"\d: nap|annotated\.[ch]:", none)
    assert f"{line_of('BLOCKS')}: nap();" in line and "/src/" not in line
    named = re.findall(r"^[^\w/]*/\S+/src/(annotated\..):(\d+)$", full, re.M)
    assert ("annotated.h", str(HOT)) in named and len(named) == full.count("/src/")
    assert ("annotated.c", str(line_of("BLOCKS"))) not in named, "it follows the line before it"


def test_folds_keep_their_counts(host, at):
    output = text(host, "work -e cpu-clock -n --percent-limit 50")
    assert "divq" in output and "imulq" not in output
    assert sum(map(int, re.findall(r"^ +(\d+) │", output, re.M))) == 80
    folded = sum(map(int, re.findall(r"(\d+) instructions? folded", output)))
    assert folded + 7 == len(listing(host, "work")["instructions"])


def test_choosing_the_function(host, at):
    assert listing(host)["symbol"] == "nap"
    assert listing(host, "-e page-faults")["symbol"] == listing(host, "-S work")["symbol"] == "work"
    unknown = host.run("lookback annotate -i data WOR", check=False)
    assert unknown.status == 1 and re.search(r"'WOR'.*similar names:\n  work\n", unknown.stderr)
    for bad in "-M arm", "--location some", "--percent-type x", "--source-map a", "a b":
        assert host.run(f"lookback annotate -i data {bad}", check=False).status == 2


def test_an_ambiguous_name(host):
    for name in "one", "two":
        host.write(f"{name}.c", f"static int twin(int x) {{ return x * {ord(name[0])}; }}"
                   f"int {name}(int x) {{ return twin(x); }}")
    symbols = host.run("gcc -g -Wl,--defsym=main=one one.c two.c -o prog; nm -n prog").stdout
    first, second = (int(at, 16) for at in re.findall(r"(\w+) t twin", symbols))
    write_samples(host, [(0, first, 3, 1), (0, second, 4, 1)])
    refusal = host.run("lookback annotate -i data twin", check=False)
    assert refusal.status == 1
    assert re.search(rf"1: 3 samples, twin at {first:#x}.*\n.*2: 4 samples", refusal.stderr)
    chosen = listing(host, "twin --candidate 2")
    assert chosen["events"][0]["samples"] == 4
    assert chosen["instructions"][0]["file"].endswith("two.c")


def test_builds_are_told_apart_by_their_times(host):
    for name, epoch, flags in ("old", EPOCH, "-fno-inline"), ("new", EPOCH + 7200, ""):
        build(host, f"gcc -g {flags}")
        write_samples(host, [(0, instructions(host, "work")[0][0], len(flags) + 1, 1)], epoch=epoch)
        host.run(f"lookback import data -o {name}")
    refusal = host.run("lookback annotate -i new -i old work", check=False).stderr
    assert "12 samples, oldest, sampled 2027-01-01 00:00:00 to 00:0" in refusal
    assert re.search(r"1 samples, newest, sampled 2027-01-01 0\S+ to 02:00:00 UTC", refusal)

    host.run("mkdir both; cp -r old/* new/* both")
    sides = [host.run(f"lookback diff --annotate work old both --candidate {n} --format json")
             .json()["events"][0] for n in (1, 2)]
    assert sorted((e["before"]["samples"], e["after"]["samples"]) for e in sides) == [
        (12, 1), (12, 12)]


def test_globals_at_fixed_addresses(host):
    host.write("fixed.c", "int table[99]; int main(int n) { return table[n] + (long)&table[2]; }")
    host.run("gcc -O1 -no-pie -fno-pic fixed.c -o prog")
    write_samples(host, [(0, instructions(host, "main")[0][0], 1, 1)])
    output = text(host)
    assert "# table\n" in output and "# table+0x8\n" in output
    assert "# No source lines: no debug data was found" in output


def test_counts_stay_right_after_undecoded_instructions(host):
    libc = "/lib/x86_64-linux-gnu/libc.so.6"
    build_id = re.search(r"ID: (..)(\w+)", host.run(f"readelf -n {libc}").stdout)
    symbols = host.run(f"nm -S /usr/lib/debug/.build-id/{build_id[1]}/{build_id[2]}.debug").stdout
    symbol = re.search(r"(\w+) (\w+) t __strlen_evex512", symbols)
    start, size = int(symbol[1], 16), int(symbol[2], 16)
    dump = host.run(f"objdump -dw --start-address={start} --stop-address={start + size} {libc}")
    addresses = [int(at, 16) for at in re.findall(r"^ *(\w+):\t", dump.stdout, re.M)]
    write_samples(host, [(0, at, at % 5, 1) for at in addresses], program=libc)
    result = listing(host)["instructions"]
    assert [(int(i["address"], 16), i["samples"][0]) for i in result] == [
        (at, at % 5) for at in addresses]
    assert any(i["text"].startswith("(undecoded) 62 ") for i in result)


def test_a_live_recording_after_the_binary_is_gone(host):
    build(host)
    host.run("lookback record -e cpu-clock,page-faults -o data -- ./prog; rm prog")
    result = listing(host, "work --since 1h")
    assert [e["name"] for e in result["events"]] == ["cpu-clock", "page-faults", "offcpu-time"]
    for column, event in enumerate(["cpu-clock", "page-faults"]):
        report = host.run(f"lookback report -i data -e {event} -s symbol --format json")
        assert sum(i["samples"][column] for i in result["instructions"]) == report.column(
            "symbol")["work"] > 0
    blocked = [i for i in result["instructions"] if i["text"].endswith("<nap>") and i["period"][2]]
    assert [i["line"] for i in blocked] == [line_of("BLOCKS")] and blocked[0]["period"][2] > 50e6
    in_libc = listing(host, "clock_nanosleep -e offcpu-time")["instructions"]
    assert max(in_libc, key=lambda i: i["period"])["text"] == "syscall"

    # A damaged copy is refused, and so is a file that has only the right build id.
    build(host, then="for file in prog $(grep -l unlucky data/binaries/*); do echo >>$file; done")
    refusal = host.run("lookback annotate -i data work", check=False)
    assert refusal.status == 1 and "the file now at that path differs" in refusal.stderr


def test_two_builds_after_an_edit(host, at):
    """The old source is gone, lines have moved, and the compiler's options differ."""
    host.run("""
        lookback import data -o before
        sed -i -e '1i /* new */' -e 's|^    unsigned long value = 1;|&\\n checksum ^= 5;|' src/*.c
        gcc -g -O1 src/annotated.c -o prog""")
    write_samples(host, [(0, find(instructions(host, "work"), "div"), 180, 1000)], "after")
    command = "lookback diff --annotate work before after"
    lines = host.run(f"{command} --format json").json()["lines"]
    pairs = {(line["before"] or {}).get("line"): (line["after"] or {}).get("line")
             for line in lines}
    for marker in "FAULTS", "CALLS", "BLOCKS":
        assert pairs[line_of(marker)] == line_of(marker) + 2
    assert [line["before"] for line in lines
            if line["after"] and "^= 5" in line["after"]["source"]] == [None]
    output = host.run(command).stdout
    assert re.search(rf"annotated.c:{CALL + 2}.*scramble.*was line {CALL}\n"
                     r" +cpu-clock 90us → 180us \(\+90us, \+100%\)\n", output)
    assert "page-faults 70 → 0 (-70, -100%)" in output
    assert re.search(r"imulq.*│.*\n", output) and re.search(r"│ +180us .*divq", output)
    rows = list(csv.DictReader(host.run(f"{command} --format csv").stdout.splitlines()))
    assert sum(int(row["after cpu-clock"]) for row in rows) == 180000


def test_the_kernel_from_a_vmlinux_that_was_moved_at_boot(host):
    linked, loaded = 0xFFFFFFFF81000000, 0xFFFFFFFF9A400000
    build(host, f"gcc -g -fno-pic -mcmodel=kernel -static -nostdlib -Wl,-Ttext={linked:#x},-e,main"
          ",--build-id=0xabcdef12,--unresolved-symbols=ignore-all", "mv prog vmlinux")
    divide = find(instructions(host, "work", "vmlinux"), "div")
    recording = PerfWriter()
    recording.build_ids["[kernel.kallsyms]"] = "abcdef12"
    recording.kernel_mmap(loaded, 0x1000000, "[kernel.kallsyms]_text")
    recording.sample(0, 0, divide - linked + loaded, mode=KERNEL)
    recording.write(host.path / "perf.data")
    host.run("lookback import perf.data -o data; mv vmlinux image")

    sampled = [i for i in listing(host, "--vmlinux image")["instructions"] if i["samples"] == [1]]
    assert [(i["address"], i["line"]) for i in sampled] == [(hex(divide), HOT)]
    missing = host.run("lookback annotate -i data", check=False).stderr
    assert "no vmlinux with build id abcdef12" in missing and "--vmlinux" in missing
    wrong = host.run("lookback annotate -i data --vmlinux /bin/sh", check=False)
    assert wrong.status == 1 and "is not the sampled kernel" in wrong.stderr


def test_the_kernel_from_kcore(newest_guest):
    result = newest_guest.run("""
        lookback record --no-off-cpu -o data -- dd if=/dev/urandom of=/dev/null bs=64k count=50
        lookback annotate -i data --dsos '[kernel.kallsyms]' --format json""").json()
    code = result["instructions"]
    assert sum(i["samples"][0] for i in code) == result["events"][0]["samples"] > 0
    assert "Code: from /proc/kcore, as it is now" in result["header"]
    assert not [i for i in code if "undecoded" in i["text"]]
    addresses = {i["address"] for i in code}
    jumps = [i["text"].split()[1] for i in code if re.fullmatch(r"j\w+ 0x\w+", i["text"])]
    assert jumps and set(jumps) <= addresses
