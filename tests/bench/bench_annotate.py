"""`lookback annotate` beside `perf annotate --stdio`, each on its own recording of one program."""

from bench import Bench

DEBUG_BYTES = 105_000_000


def compare(bench: Bench, what: str, command: str, symbol: str, runs: int) -> None:
    bench.run(f"""
        lookback record -- {command}
        perf record -q --no-bpf-event -e cpu-clock -F 999 -- {command}""")
    ours, theirs = f"lookback annotate --stdio {symbol}", f"perf annotate --stdio {symbol}"
    for tool in ours, theirs:
        assert "/* HOT */" in bench.run(tool).stdout, f"{tool} shows no source"
    our_time, their_time = bench.time(ours, runs=3 * runs), bench.time(theirs, runs=runs, warmup=0)
    bench.figure(f"annotate, {what}", their_time.wall / our_time.wall, "x", at_least=10,
                 peer=f"{1000 * our_time.wall:.1f} ms; perf {1000 * their_time.wall:.0f} ms")


def bench_small(bench: Bench) -> None:
    compare(bench, "a small C function", "annotated 200000000", "work", runs=10)


def build_large(bench: Bench, compiler: str, flags: str = "") -> str:
    """Many units, each a copy of one full of templates, with the hot one in the middle."""
    bench.run(f"""
        sources=$ROOT/tests/workloads/annotate_sources
        {compiler} -O2 -g -c $sources/templates.cc -Dmain=filler -o filler.o
        {compiler} -O2 -g -c $sources/hot.cc -o hot.o
        # Strings are left out of the sum, since the linker merges those of the copies.
        sum() {{ size -A $1 |
            awk '/^.debug_/ && $1 != ".debug_str" {{ n += $2 }} END {{ print n }}'; }}
        half=$(yes filler.o | head -n $(({DEBUG_BYTES} / 2 / $(sum filler.o) + 1)))
        {compiler} -fuse-ld=lld -Wl,-z,muldefs,--build-id $half hot.o $half -o large
        sum large >size
        objcopy {flags} large""", timeout=900)
    size = int(bench.read("size"))
    assert size >= 100_000_000, f"only {size} bytes of debug data"
    return f"C++ with {size // 1_000_000} MB of debug data"


def bench_large_gcc(bench: Bench) -> None:
    compare(bench, build_large(bench, "g++") + ", gcc", "./large", "churn", runs=3)


def bench_large_clang(bench: Bench) -> None:
    compare(bench, build_large(bench, "clang++-22") + ", clang", "./large", "churn", runs=3)


def bench_large_compressed(bench: Bench) -> None:
    what = build_large(bench, "g++", "--compress-debug-sections")
    compare(bench, what + ", compressed", "./large", "churn", runs=3)
