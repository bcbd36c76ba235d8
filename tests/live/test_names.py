"""Functions get the right names, however a file was linked and whatever then happens to it."""

import os
import re
import shutil
from pathlib import Path

import pytest

from harness import ROOT, Host
from harness.kernels import PACKAGES

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="recording needs root")

SOURCES = ROOT / "tests/workloads/names"
FLAGS = f"-O2 -Wl,--build-id -fno-builtin -I{ROOT} {SOURCES}/named.c"
FOLDED = "lookback report --format folded"
RECORD = "lookback record --no-off-cpu -F 2000"

# Each makes the program $p, whose leaf is in_$p.
BUILDS = {
    "bfd": "gcc $flags",
    "lld": "gcc -fuse-ld=lld $flags",
    "mold": "gcc -fuse-ld=mold $flags",
    "ibt": "gcc -fcf-protection -Wl,-z,ibtplt,-z,now $flags",
    "no_pie": "gcc -no-pie -fuse-ld=lld $flags",
    "static": "gcc -static $flags",
    "static_pie": "gcc -static-pie $flags",
    "musl": "musl-gcc $flags",
    "musl_static": "musl-gcc -static $flags",
    "no_cfi": "gcc -fno-asynchronous-unwind-tables $flags",
    "debug_frame": "gcc -g -gz -fno-asynchronous-unwind-tables $flags",
    "mini_debug": """gcc $flags; objcopy --only-keep-debug $p mini; xz mini; strip $p
        objcopy --add-section .gnu_debugdata=mini.xz $p""",
    "debug_link": """gcc -fuse-ld=lld $flags; objcopy --only-keep-debug $p $p.debug; strip $p
        objcopy --add-gnu-debuglink=$p.debug $p""",
    "debug_crc": """gcc -Wl,--build-id=none $flags; mkdir .debug
        objcopy --only-keep-debug $p .debug/$p; strip $p
        objcopy --add-gnu-debuglink=.debug/$p $p""",
    "dynsym": "gcc -rdynamic -s $flags",
    "wrong_debug": """gcc -rdynamic $flags; cp bfd $p.debug; strip $p
        objcopy --add-gnu-debuglink=$p.debug $p""",
}
UNNAMED = ("dynsym", "wrong_debug")


def build(name, command="gcc $flags", padding=1):
    return f'p={name}; flags="{FLAGS} -DLEAF=in_$p -DPADDING={padding} -o $p"; {command}\n'


def of_program(folded, comm):
    stacks = folded.where(lambda stack: stack[0] == comm)
    assert stacks.total() >= 20, f"{comm} drew too few samples"
    return stacks


@pytest.fixture(scope="module")
def linked():
    host = Host()
    programs = " ".join(BUILDS)
    yield host.run(
        "".join(build(name, command) for name, command in BUILDS.items())
        + f"""
        {RECORD} -- sh -c 'for p in {programs}; do ./$p 1; done'
        {RECORD} -F 5000 -- sh -c 'for p in {programs}; do ./$p 60; done'
        {FOLDED}
    """
    ).folded()
    host.close()


@pytest.mark.parametrize("name", [name for name in BUILDS if name not in UNNAMED])
def test_every_way_of_linking(linked, name):
    stacks = of_program(linked, name).through("exported")
    assert stacks.share("main", "exported", f"in_{name}") > 90
    assert stacks.share("[truncated]") < 10


@pytest.mark.parametrize("name", UNNAMED)
def test_a_function_without_a_symbol_takes_no_other_name(linked, name):
    stacks = of_program(linked, name).through("main", "exported")
    callees = [stack[stack.index("exported") + 1 :][:1] for stack in stacks]
    leaves = {callee[0] for callee in callees if callee and callee[0].startswith(f"{name}+0x")}
    assert len(leaves) == 1
    assert stacks.share(leaves.pop()) > 90


@pytest.mark.parametrize("name", ["bfd", "lld", "mold", "ibt"])
def test_plt_stubs_are_named_as_objdump_or_the_linker_does(host, name):
    result = host.run(build("p", BUILDS[name]) + "list_symbols p; echo; objdump -dF p")
    ours, theirs = result.stdout.split("\n\n", 1)
    stubs = [line.split() for line in ours.splitlines() if line.endswith(("@plt", "$plt"))]
    assert {"labs", "clock_gettime", "strtoul"} <= {stub[2][:-4] for stub in stubs}
    for offset, _, stub in stubs:
        assert f"<{stub}> (File Offset: {offset})" in theirs.replace("$plt", "@plt").replace(
            "$pltgot", "@plt"
        )


SLOW_GUESTS = [pytest.param(name, marks=[pytest.mark.guest, pytest.mark.slow]) for name in PACKAGES]


@pytest.mark.parametrize("machine", ["host", *SLOW_GUESTS], indirect=True)
def test_names_outlive_the_file(machine):
    builder = Host()
    names = ["deleted", "old", "new", "first", "second", "memfd", "here", "there"]
    builder.run("".join(build(name, padding=200 * i + 1) for i, name in enumerate(names)))
    for name in names:
        machine.write(name, builder.read(name))
    builder.close()
    machine.write(
        "steps",
        """
        ./deleted $MS & wait_until_running() { until [ /proc/$1/exe -ef $2 ]; do :; done; }
        wait_until_running $! deleted; rm deleted; wait
        mv old upgraded; ./upgraded $MS & wait_until_running $! upgraded; mv new upgraded; wait
        ./upgraded $MS
        cp first overwritten; ./overwritten $MS; cat second >overwritten; ./overwritten $MS
        run_from_memory memfd $MS
        mkdir app
        for p in here there; do
            unshare -m sh -c "mount -t tmpfs none app; cp $p app/p; rm $p; app/p $MS" &
        done
        wait; rm upgraded overwritten first second memfd
        """,
    )
    folded = machine.run(f"""
        chmod +x {" ".join(names)}
        MS={400 if machine.is_guest else 100} lookback record --no-off-cpu -F 499 -- sh -e steps
        {FOLDED}
    """).folded()
    for name in names:
        assert folded.through(f"in_{name}").total() >= 3, name
    assert folded.where(lambda stack: any("padding" in frame for frame in stack)).total() == 0


def test_a_file_that_goes_while_the_agent_is_held_up_keeps_its_names(host):
    """strace stands in for a busy disk: the main thread's first wait lasts a second."""
    folded = host.run(
        build("p")
        + f"""
        strace -o /dev/null -e trace=poll,ppoll -e inject=poll,ppoll:delay_enter=1000000:when=1 \\
            {RECORD} -- sh -c './p 100; rm p'
        {FOLDED}
    """
    ).folded()
    assert of_program(folded, "p").through("in_p").total() >= 20


def test_sampled_binaries_are_kept(host):
    host.run(build("p") + f"{RECORD} -- ./p 50")
    kept = [path.read_bytes() for path in (host.path / "lookback.data/binaries").iterdir()]
    assert host.read("p") in kept


def test_debug_files_count_only_under_their_own_root(host):
    """Three roots hold one stripped program: with its debug file, a link out, and a FIFO."""
    folded = host.run(
        build("p", "gcc -static $flags")
        + f"""
        objcopy --only-keep-debug p p.debug; strip p
        id=$(readelf -n p | sed -n 's/.*Build ID: //p')
        debug=usr/lib/debug/.build-id/${{id:0:2}}/${{id:2}}.debug
        for root in inside absolute relative fifo; do
            mkdir -p $(dirname $root/$debug); cp p $root/$root
        done
        cp p.debug inside/$debug
        ln -s $PWD/p.debug absolute/$debug
        ln -s ../../../../../../p.debug relative/$debug
        mkfifo fifo/$debug
        {RECORD} -- sh -c 'for r in inside absolute relative fifo; do chroot $r /$r 80; done'
        {FOLDED}
    """
    ).folded()
    assert of_program(folded, "inside").share("in_p") > 50
    for root in ("absolute", "relative", "fifo"):
        assert of_program(folded, root).share("in_p") == 0


def test_damaged_and_forged_files_spoil_no_other(host):
    host.run(
        build("honest", "gcc -Wl,--build-id=0x1234567890abcdef $flags")
        + build("forged", "gcc -Wl,--build-id=0x1234567890abcdef $flags", padding=500)
        + "cp honest sparse; truncate -s 3G sparse; cp honest vast; truncate -s 1T vast"
    )
    damaged = bytearray(host.read("forged"))
    sections = int.from_bytes(damaged[0x28:0x30], "little")
    damaged[sections:] = b"\xff" * (len(damaged) - sections)
    host.write("damaged", bytes(damaged))
    folded = host.run(f"""
        chmod +x damaged
        {RECORD} --cache-dir cache -- \
            sh -c 'for p in forged damaged sparse vast honest; do ./$p 80; done'
        test $(du -sm cache | cut -f1) -lt 50
        {FOLDED}
    """).folded()
    assert of_program(folded, "honest").share("in_honest") > 50
    assert of_program(folded, "forged").share("in_forged") > 50
    assert of_program(folded, "sparse").share("in_honest") > 50
    for comm in ("damaged", "vast"):
        assert of_program(folded, comm).share("in_forged") == 0


@pytest.mark.parametrize(
    "options",
    [
        "",
        "-ldflags=-s",
        pytest.param("-buildmode=pie -ldflags='-s -linkmode=external'", marks=pytest.mark.slow),
    ],
)
def test_go(host, options):
    folded = host.run(f"""
        GOCACHE=$PWD/cache go build {options} -o named {SOURCES}/named.go
        {RECORD} -- ./named
        {FOLDED}
    """).folded()
    whole = folded.where(lambda stack: stack[1] != "[truncated]")
    assert whole.through("main.leaf").total() > 20
    assert whole.through("main.leaf").share("main.work", "main.leaf") == 100
    assert all(stack[1].startswith("runtime.goexit") for stack in whole.through("main.leaf"))


@pytest.mark.skipif(not shutil.which("rustc"), reason="rustc is not installed")
def test_rust(host):
    folded = host.run(f"""
        HOME={Path.home()} {shutil.which("rustc")} -O {SOURCES}/named.rs
        {RECORD} -- ./named
        {FOLDED}
    """).folded()
    assert folded.share("named::Counter<T>::leaf") > 50


def in_own_namespaces(command):
    return f"unshare -mpf sh -c 'mount -t tmpfs none /tmp; exec {command}'"


def test_node_in_its_own_namespaces(host):
    """Both have pid 1, and their maps go with their /tmp."""
    for name in ("first", "second"):
        host.write(
            f"{name}.js",
            f"""
            function {name}() {{ let s = 0; for (let i = 0; i < 1e6; i++) s ^= i; return s; }}
            while (process.cpuUsage().user < 400000) globalThis.kept = {name}();
            """,
        )
        command = in_own_namespaces(f"node --perf-basic-prof --no-turbo-inlining <{name}.js")
        host.write(f"{name}.sh", command)
    folded = host.run(f"{RECORD} -- sh -c 'sh first.sh & sh second.sh; wait'; {FOLDED}").folded()
    for name in ("first", "second"):
        named = folded.where(lambda stack: re.match(rf"JS:\*'?{name} ", stack[-1]))
        assert named.total() > 0.15 * folded.total()


@pytest.mark.skipif(not shutil.which("javac"), reason="no JDK is installed")
def test_java_writes_its_map_at_exit(host):
    options = "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer"
    java = f"java {options} -XX:-Inline -cp /tmp Named"
    folded = host.run(f"""
        javac -d . {SOURCES}/Named.java
        {RECORD} -- unshare -mpf --mount-proc sh -c \
            'mount -t tmpfs none /tmp; cp Named.class /tmp; cd /; exec {java}'
        {FOLDED}
    """).folded()
    assert folded.where(lambda stack: "Named.leaf()" in stack[-1]).total() > 0.3 * folded.total()


def test_kernel_names_agree_with_kallsyms(host):
    result = host.run(f"""
        {RECORD} -- dd if=/dev/zero of=/dev/null bs=1 count=100000
        {FOLDED}
    """)
    with open("/proc/kallsyms", encoding="ascii") as lines:
        known = {line.split()[2] for line in lines}
    frames = {frame for stack in result.folded() for frame in stack if frame.endswith("_[k]")}
    assert {"vfs_read_[k]", "vfs_write_[k]"} <= frames
    assert {frame[:-4] for frame in frames if not frame.startswith("bpf_")} <= known


def test_modules_and_bpf_programs_that_come_and_go(guest):
    """Though the kernel hides its addresses even from root."""
    result = guest.run("""
        hidden=/proc/sys/kernel/kptr_restrict
        trap "echo $(cat $hidden) >$hidden" EXIT
        echo 2 >$hidden
        lookback record --no-off-cpu -F 499 -- sh -c 'modprobe wp512; kernel_work wp512'
        lookback report -s dso,symbol --format json
    """)
    rows = {(row["dso"], row["symbol"]) for row in result.json()["rows"]}
    assert any(dso == "[wp512]" and symbol.startswith("wp512_") for dso, symbol in rows)
    assert any(dso == "[bpf]" and symbol.endswith("_late_loop") for dso, symbol in rows)


@pytest.mark.slow
def test_a_pid_that_is_used_again(newest_guest, host):
    host.run(build("earlier") + build("later", padding=500))
    for name in ("earlier", "later"):
        newest_guest.write(name, host.read(name))
    result = newest_guest.run("""
        chmod +x earlier later
        lookback record --no-off-cpu -F 499 -- sh -c 'for p in earlier later; do
            echo 20000 >/proc/sys/kernel/ns_last_pid; ./$p 300; done'
        lookback report -s pid,comm,symbol --format json
    """)
    rows = [row for row in result.json()["rows"] if row["symbol"].startswith("in_")]
    assert {(row["pid"], row["symbol"]) for row in rows} == {
        ("20001:earlier", "in_earlier"),
        ("20001:later", "in_later"),
    }


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("mkfs.btrfs"), reason="btrfs-progs is not installed")
def test_overlays_and_snapshots_that_share_inode_numbers(guest, host):
    host.run(build("one") + build("two", padding=500))
    for name in ("one", "two"):
        guest.write(name, host.read(name))
    folded = guest.run(f"""
        chmod +x one two; modprobe -a loop btrfs overlay
        truncate -s 128M disk; mkfs.btrfs disk >&2; mkdir b; mount disk b; trap 'umount b' EXIT
        for p in one two; do
            btrfs -q subvolume create b/$p; cp $p b/$p/p; touch -d 2020-01-01 b/$p/p
            mkdir -p $p.d/{{upper,work,root}}
        done
        test $(stat -c %i b/one/p) = $(stat -c %i b/two/p)
        lookback record --no-off-cpu -F 499 -- sh -ec 'for p in one two; do
            b/$p/p 300
            mount -t overlay none -o lowerdir=b/$p,upperdir=$p.d/upper,workdir=$p.d/work $p.d/root
            $p.d/root/p 300; umount -l $p.d/root; done'
        {FOLDED}
    """).folded()
    assert 30 < folded.through("exported").share("in_one") < 70
    assert 30 < folded.through("exported").share("in_two") < 70


@pytest.mark.parametrize(
    "compiler",
    [
        "gcc -fuse-ld=lld -s",
        "clang-22 -static -fno-asynchronous-unwind-tables -s",
        "musl-gcc -static -s",
        pytest.param("gcc", marks=pytest.mark.slow),
        pytest.param("gcc -fuse-ld=mold", marks=pytest.mark.slow),
    ],
)
def test_the_caller_is_found_at_every_instruction(host, compiler):
    """From the loader's entry to exit, through lazy binding, a signal, clone and vfork."""
    *faults, steps = host.run(f"""
        {compiler} -O2 -pthread $ROOT/tests/workloads/every_frame.c -o p
        env -i $WORKLOADS/step_unwind ./p
    """).stdout.splitlines()
    assert faults == []
    assert int(steps.split()[1]) > 2000
