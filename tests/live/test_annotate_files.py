"""Where annotate finds binaries, debug data and sources, and which it refuses."""

import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from annotated import build, line_of, write_known

HOT = f"{line_of('HOT', 'annotated.h')}"
SPLIT = "objcopy --only-keep-debug prog prog.dbg; strip -g prog"
BY_ID = "id=$(readelf -n prog | sed -n 's/.*Build ID: //p'); to=store/.build-id/${id:0:2}/${id:2}"


def annotate(host, options="", environment=""):
    return host.run(f"{environment} lookback annotate -i data work {options}").stdout


def shows_source(output, flag=":"):
    return f"{HOT}{flag} return (value" in output and "// scramble in annotated.h" in output


@pytest.mark.parametrize("command, then", [
    ("gcc -gdwarf-2", ""),
    ("gcc -g -gdwarf64 -flto", ""),
    ("gcc -g -gsplit-dwarf", ""),
    ("clang-22 -g -fuse-ld=lld", ""),
    ("gcc -g -fuse-ld=mold", "objcopy --compress-debug-sections=zlib prog"),
    ("gcc -g", "objcopy --compress-debug-sections=zlib-gnu prog"),
    ("gcc -g", "objcopy --compress-debug-sections=zstd prog"),
    ("gcc -g", f"{SPLIT}; objcopy --add-gnu-debuglink=prog.dbg prog"),
    ("gcc -g -Wl,--build-id=none",
     f"{SPLIT}; objcopy --add-gnu-debuglink=prog.dbg prog; mkdir .debug; mv prog.dbg .debug"),
    ("gcc -g", f"{SPLIT}; {BY_ID}; install -D prog.dbg $to.debug"),
    ("gcc -g", "cp prog twin; dwz -m shared prog twin"),
])
def test_forms_of_debug_data(host, command, then):
    build(host, command, then)
    host.run("lookback record --no-off-cpu -o data -- ./prog 5000000")
    assert shows_source(annotate(host, environment="LOOKBACK_DEBUG_DIRS=store"))


@pytest.mark.parametrize("then, note", [
    (f"{SPLIT}; objcopy --add-gnu-debuglink=prog.dbg prog; gcc -g src/*.c -o prog.dbg",
     "no debug data was found"),
    (f"{SPLIT}; {BY_ID}; gcc -g src/*.c -o other; install -D other $to.debug",
     "no debug data was found"),
    ("cp prog twin; dwz -m shared prog twin; cp twin shared", "needs shared, with build id"),
])
def test_another_build_s_debug_data_is_refused(host, then, note):
    build(host, then=then)
    write_known(host)
    output = annotate(host, environment="LOOKBACK_DEBUG_DIRS=store")
    assert re.search(f"# No source lines: .*{note}", output)
    assert "divq" in output and "annotated." not in output


def test_another_build_is_refused_and_perf_s_cache_is_used(host):
    build(host)
    write_known(host)
    host.run("lookback import data -o imported; rm -r imported/binaries; cp prog old")
    build(host, "gcc -g -fno-inline")
    refusal = host.run("lookback annotate -i imported work", check=False)
    assert refusal.status == 1 and "the file now at that path differs" in refusal.stderr
    host.run(f"mv old prog; {BY_ID}; install -D prog $to/elf; rm prog")
    cached = host.run("PERF_BUILDID_DIR=store lookback annotate -i imported work")
    assert shows_source(cached.stdout)


def test_moved_and_changed_sources(host):
    build(host)
    write_known(host)
    host.run("mv src moved")
    missing = annotate(host)
    assert f"# Source missing: {host.path}/src/annotated.c" in missing
    assert f"annotated.h:{HOT}  // scramble" in missing
    assert "Source missing" in annotate(host, f"--source-map {host.path}/sr=moved")
    mapped = f"--source-map /nowhere=. --source-map {host.path}/src/=moved"
    assert shows_source(annotate(host, mapped)) and "# Source" not in annotate(host, mapped)

    host.run(r"sed -i -e 's/$/\r/' -e '1s/^/\xef\xbb\xbf/' -e 's/HOT/\x1b[2J/' moved/annotated.h")
    newer = annotate(host, mapped)
    assert "# Source newer than the binary" in newer and shows_source(newer, "?")
    assert "/* \\x1b[2J */  //" in newer
    host.run("sed -i '30,$d' moved/annotated.c")
    assert "# Source changed since the build: moved/annotated.c" in annotate(host, mapped)


def test_a_checksum_overrules_the_date(host):
    build(host, "clang-22 -gdwarf-5")
    write_known(host)
    host.run("touch -d tomorrow src/*")
    assert "# Source" not in annotate(host)
    host.run("echo >>src/annotated.h; touch -d 2020-01-01 src/*")
    output = annotate(host)
    assert f"# Source changed since the build: {host.path}/src/annotated.h (" in output
    assert shows_source(output, "!")
    lines = host.run("lookback annotate -i data work -l --format json").json()["lines"]
    assert {(line["file"][-2:], line.get("mark")) for line in lines} == {(".h", "!"), (".c", None)}
    host.run("echo >>src/annotated.c")
    assert ",!," in host.run("lookback diff data data --annotate work --format csv").stdout


@pytest.fixture
def debuginfod(host):
    """Serves what the test puts in `files`, by the request's path after the build id."""
    files = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = files.get(self.path.split("/", 3)[3].lower().replace("%2f", "/"))
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(len(body or b"")))
            self.end_headers()
            self.wfile.write(body or b"")

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield files, (f"rm -rf fetched; DEBUGINFOD_CACHE_PATH=$PWD/fetched "
                      f"DEBUGINFOD_URLS=http://127.0.0.1:{server.server_port}")
        server.shutdown()


def test_names_code_and_source_from_debuginfod(host, debuginfod):
    files, environment = debuginfod
    build(host, then="objcopy --only-keep-debug prog symbols; strip prog")
    host.run("lookback record --no-off-cpu -o data -- ./prog 10000000")
    files["debuginfo"], files["executable"] = host.read("symbols"), host.read("prog")
    for name in "src/annotated.c", "src/annotated.h":
        files[f"source{host.path}/{name}".lower()] = host.read(name)
    host.run("rm -r prog symbols src data/binaries")

    report = "lookback report -i data --dsos prog -s symbol --format json"
    assert "work" not in host.run(report).column("symbol")
    assert "work" in host.run(f"{environment} {report}").column("symbol")
    assert shows_source(annotate(host, environment=environment))
    files["executable"] = host.read("/bin/sh")
    refusal = host.run(f"{environment} lookback annotate -i data work", check=False)
    assert refusal.status == 1 and "debuginfod does not have it" in refusal.stderr


def test_a_debug_file_that_arrives_later_names_frames(host):
    build(host, then="objcopy --only-keep-debug prog prog.debug; strip prog; "
          "objcopy --add-gnu-debuglink=prog.debug prog; mv prog.debug away")
    host.run("lookback record --no-off-cpu -o data -- ./prog 10000000")
    report = "lookback report -i data --dsos prog -s symbol --format json"
    host.run(f"strace -f -e trace=openat -o opened {report}")
    assert not re.search(r'/prog"|binaries/', host.read("opened").decode())
    nameless = host.run("lookback annotate -i data --dsos prog").stdout
    assert "# Symbol: prog+0x" in nameless and "divq" in nameless
    host.run("mv away prog.debug")
    assert "work" in host.run(report).column("symbol")
    assert shows_source(annotate(host))
