"""Stacks with known frames, unwound in each kernel."""

import re
from pathlib import Path

import pytest

START = ("_start", "__libc_start_main", "__libc_start_call_main", "main")
CALLERS = {
    "deep": ("case_deep", *["recurse"] * 600, "leaf"),
    "signal": ("case_signal", "faulting", "TRAMPOLINE", "handler", "clobber", "leaf"),
    "realigned": ("case_realigned", "realigned", "clobber", "leaf"),
    "dereferenced": ("case_dereferenced", "clobber", "leaf"),
    "jit": ("case_jit", "JIT", "clobber", "leaf"),
    "no_cfi": ("case_no_cfi", "clobber", "leaf"),
}
# What libc's own functions are called depends on whether its debug symbols are installed.
ANY = {"__libc_start_main", "__libc_start_call_main", "TRAMPOLINE", "JIT"}


def record(machine, command, options="-F 199"):
    return machine.run(f"""
        lookback record --no-off-cpu {options} -- sh -c '{command}'
        lookback report --format folded
    """).folded()


def fill_cache(machine):
    """For stacks that only BPF can finish: a copy is bounded, and needs a valid sp."""
    machine.run("lookback record --no-off-cpu --mem off -F 199 -- stack_shapes 100 vdso")


def starts_with(stack, frames):
    return len(stack) > len(frames) and all(a == b or b in ANY for a, b in zip(stack[1:], frames))


def whole(folded):
    return folded.where(lambda stack: stack[1] != "[truncated]")


def test_every_kind_of_frame(machine):
    fill_cache(machine)
    cases = " ".join([*CALLERS, "thread", "vdso", "kernel"])
    # An emulated CPU is charged for time in which it is stopped, and takes no samples.
    ms = 400 if machine.is_guest else 150
    command = f"stack_shapes {ms} shares {cases}; LD_BIND_NOT=1 stack_shapes {2 * ms} plt"
    folded = record(machine, command)

    known = 0
    for case, callers in CALLERS.items():
        exact = folded.where(lambda stack: starts_with(stack, START + callers))
        assert exact.total() >= 10, case
        known += exact.total()
    in_thread = whole(folded).through("thread_main", "leaf")
    assert in_thread.total() >= 10
    assert all(stack.index("thread_main") == 3 for stack in in_thread)
    assert known + in_thread.total() == folded.through("leaf").total()

    for case in ("case_vdso", "case_kernel", "case_plt"):
        assert whole(folded).through("main", case).total() >= 10, case
    leaves = {frame for stack in whole(folded).through("case_vdso") for frame in stack}
    assert any("vdso" in frame for frame in leaves)
    assert whole(folded).through("case_kernel", "do_syscall_64_[k]").total() >= 10
    resolving = folded.where(lambda stack: any("_dl_runtime_resolve" in f for f in stack))
    assert whole(resolving).total() == resolving.total()
    below_plt = whole(folded).through("case_plt").where(lambda stack: len(stack) > len(START) + 3)
    assert below_plt.total() >= 10


def test_known_shares(machine):
    folded = record(machine, "stack_shapes 3000 shares", "-F 999").through("burn")
    for percent in (70, 20, 10):
        assert folded.share(f"share_{percent}") == pytest.approx(percent, abs=3)


def test_unfinished_stacks_are_kept_marked_and_counted(machine):
    fill_cache(machine)
    ms, rate = (1000, 49) if machine.is_guest else (200, 199)
    folded = record(machine, f"stack_shapes {ms} shares corrupt endless", f"-F {rate}")
    endless = folded.through("recurse").where(lambda stack: stack[-1] == "leaf")
    assert endless.total() >= 10
    assert {stack[1:-1] for stack in endless} == {("[truncated]", *["recurse"] * 3071)}
    assert folded[("stack_shapes", "[truncated]", "case_corrupt")] >= 10
    header = machine.run("lookback report -g none").stdout
    assert re.search(r"too-deep \d+", header) and re.search(r"unreadable-stack \d+", header)


def test_high_rates_unwind_less_deeply(root_host):
    fill_cache(root_host)
    folded = record(root_host, "stack_shapes 100 shares endless", "-F 4000")
    endless = folded.through("recurse").where(lambda stack: stack[-1] == "leaf")
    assert {stack.count("recurse") for stack in endless} == {767}


def test_a_handler_that_a_system_call_returns_to(root_host):
    fill_cache(root_host)
    folded = record(root_host, "stack_shapes 600 raise", "-F 999")
    assert folded.through("main", "case_raise", "brief_handler", "do_syscall_64_[k]").total() >= 3
    assert folded.through("before_handler").total() == 0


def test_the_vdso_of_a_32_bit_program_does_not_get_the_names_of_the_other(root_host):
    root_host.write("old.s", """
        .globl _start
        _start: mov (%esp), %eax; lea 8(%esp,%eax,4), %esi  # the environment
        1: lodsl; test %eax, %eax; jnz 1b
        2: lodsl; mov %eax, %edx; lodsl; cmp $32, %edx; jne 2b  # AT_SYSINFO
        mov %eax, %esi; mov $1000000, %edi
        3: mov $20, %eax; call *%esi; dec %edi; jnz 3b  # getpid
        mov $1, %eax; xor %ebx, %ebx; int $0x80  # exit
    """)
    if root_host.run("gcc -m32 -nostdlib -static old.s -o old; ./old", check=False).status == 126:
        pytest.skip("this kernel runs no 32-bit programs")
    record(root_host, "./old", "-F 999")
    files = root_host.run("lookback report --children -s dso --format json").json()["rows"]
    assert {row["dso"] for row in files if "vdso" in row["dso"]} == {"[vdso32]"}


def test_a_copy_steps_over_a_huge_frame(root_host):
    """The recorder is stopped, and so loads no table, until the samples have been taken."""
    root_host.write("stop", b"kill -STOP $PPID; stack_shapes 100 vast; kill -CONT $PPID")
    folded = root_host.run("""
        lookback record --no-off-cpu -F 99 -- sh stop
        lookback report --format folded
    """).folded().through("leaf")
    assert folded.total() >= 3
    assert folded.share("_start", "main", "case_vast") == 100


def test_a_copy_leads_from_the_go_scheduler_to_the_goroutine(root_host):
    source = Path(__file__).parents[1] / "workloads/names/named.go"
    folded = root_host.run(f"""
        GOCACHE=$PWD/cache go build -o named {source}
        lookback record --cache-dir cold -- ./named
        lookback report -e offcpu-time --format folded
    """).folded().where(lambda stack: any("runtime.systemstack" in frame for frame in stack))
    assert len(whole(folded)) >= 0.9 * len(folded) > 0


def test_a_stripped_function_is_grouped_by_its_cfi(root_host):
    root_host.run("strip -o bare $WORKLOADS/stack_shapes")
    address = root_host.run("nm $WORKLOADS/stack_shapes | awk '$3 == \"leaf\" {print $1}'").stdout
    rows = root_host.run("""
        lookback record --no-off-cpu -- ./bare 300 realigned
        lookback report -s symbol --format json
    """).column("symbol")
    assert rows.most_common(1)[0][0] == f"bare+0x{int(address, 16):x}"
    assert rows.most_common(1)[0][1] > 0.8 * rows.total()


@pytest.mark.parametrize(
    "command",
    [
        "g++ -O2 -c -x c++ -include iostream -include random /dev/null",
        "/usr/bin/python3 -c 'import json; [json.dumps(list(range(999))) for _ in range(9999)]'",
        "openssl speed -seconds 1 rsa2048 >/dev/null",
    ],
    ids=["g++", "python3", "openssl"],
)
def test_distribution_programs_unwind_to_their_entry_with_a_cold_cache(root_host, command):
    folded = root_host.run(f"""
        lookback record --no-off-cpu --cache-dir cold -- {command}
        lookback report --format folded
    """).folded()
    assert folded.total() >= 100
    assert folded.share("[truncated]") <= 3


def test_samples_taken_before_the_table_is_loaded_are_finished_later(machine):
    folded = machine.run("""
        lookback record --no-off-cpu --cache-dir cold -F 199 -- stack_shapes 30 signal deep jit
        lookback report --format folded
    """).folded().through("leaf")
    assert folded.total() >= 5
    assert folded.share("_start", "main") == 100
