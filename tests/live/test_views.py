"""What holds in every view: names stay text, and the locale and the zone change no result."""

import csv
import io
import json
import re
import unicodedata

import pytest
from harness import Host
from perf_memory import KINDS
from perf_writer import ADDR, BASIC, CONTEXT_USER, DATA_SRC, RAW, WEIGHT, Event, PerfWriter, words
from terminal import Terminal

# In Latin-1, the second byte of U+06DE is a control character.
NAME = '="\x1b[2J,\\</script>名\u06de'.encode() + b"\xff"
SHOWN = '="\\x1b[2J,\\</script>名\u06de\\xff'
COMM, SHOWN_COMM = "=\x1b[2J\n名\",", "=\\x1b[2J\\x0a名\","

SOURCE = b"""#line 1 "=\\033[2J\\377.c"
long counters[8] __attribute__((aligned(64)));
void spin(long n) { while (n--) __atomic_fetch_add(counters, 1, 0); }
int main(int argc) { spin(argc); }
"""
VIEWS = {
    "report": "report -i data -e cpu-clock -s comm,symbol,srcline",
    "diff": "diff data data -e cpu-clock -s comm,symbol",
    "annotate": "annotate -i data -e cpu-clock -l",
    "two builds": f"diff data data -e cpu-clock --annotate '{SHOWN}'",
    "c2c": "c2c -i data",
    "waits": "waits -i data",
}
LATIN = "de_DE.ISO-8859-1"
LOCALES = ["C", "de_DE.UTF-8", LATIN, "missing"]


def write_recording(host):
    """Clock samples, a wait and a contended line, all in the function NAME."""
    host.write("prog.c", SOURCE)
    host.write("rename", b"spin=" + NAME + b"\ncounters=data" + NAME + b"\n")
    host.run("""gcc -g -O1 -Wl,--build-id -fno-inline prog.c -o plain
        objcopy --redefine-sym "$(head -1 rename)" --redefine-sym "$(tail -1 rename)" plain prog""")
    recording = PerfWriter(Event(), Event("offcpu-time", 1, 10, BASIC | RAW),
                           Event("cpu/mem-loads/", 4, 0x1CD, BASIC | ADDR | WEIGHT | DATA_SRC))
    recording.wall_clock = (1798761600 * 10**9, 0)
    recording.comm(7, 7, COMM)
    address = recording.load(7, host.path / "plain", 0x10000)
    recording.fork(7, 8, 7)
    chain = [CONTEXT_USER, address("spin"), address("main") + 1]
    for tid in 7, 8, 8:
        recording.sample(7, tid, address("spin"), chain=chain)
        recording.sample(7, tid, address("spin"), 2, address=address("counters") + 8 * (tid - 7),
                         data_src=KINDS["local-hitm"][0], weight=100, cpu=tid - 7)
    recording.sample(7, 7, 0, 1, raw=words(7 | 7 << 32, 6 * 10**8, len(chain), *chain, 0))
    recording.write(host.path / "data")
    host.write("piped", recording.pipe_form())
    host.run("mv prog plain; lookback import data -o kept")


@pytest.fixture(scope="module")
def odd():
    host = Host()
    write_recording(host)
    host.run(f"""mkdir locales
        localedef -i de_DE -f UTF-8 locales/de_DE.UTF-8
        localedef -i de_DE -f ISO-8859-1 locales/{LATIN}
        test "$({under('de_DE.UTF-8')} /usr/bin/printf %.1f 1)" = 1,0""")
    yield host
    host.close()


def under(locale, zone="UTC"):
    return f"LOCPATH=$PWD/locales LC_ALL={locale} TZ={zone}"


def output(host, view, form, environment=""):
    host.run(f"{environment} lookback {VIEWS[view]} --format {form} >out")
    return host.read("out").decode()


def strings(value):
    if isinstance(value, (dict, list)):
        return [s for item in (value.values() if isinstance(value, dict) else value)
                for s in strings(item)]
    return [value] if isinstance(value, str) else []


@pytest.mark.parametrize("view", VIEWS)
def test_names_stay_text(odd, view):
    texts = {form: output(odd, view, form) for form in ("text", "json", "csv")}
    assert not any(re.search(r"[\x00-\x09\x0b-\x1f]", text) for text in texts.values())
    assert SHOWN in texts["text"] and SHOWN in strings(json.loads(texts["json"]))
    rows = list(csv.reader(io.StringIO(texts["csv"])))
    cells = [cell for row in rows[1:] for cell in row]
    assert len({len(row) for row in rows}) == 1 and not any(c.startswith("=") for c in cells)
    assert any("\\x1b[2J" in cell for cell in cells)
    if view not in ("annotate", "two builds"):
        assert "'" + SHOWN_COMM in cells


@pytest.mark.parametrize("view", VIEWS)
def test_no_locale_changes_a_file(odd, view):
    for form in "text", "json", "csv", *["folded", "html"] * (view == "report"):
        assert {output(odd, view, form, under(locale)) for locale in LOCALES} == {
            output(odd, view, form)}


@pytest.mark.parametrize("view", VIEWS)
def test_a_zone_changes_only_the_header_of_a_machine_format(odd, view):
    nepal = under("C", "Asia/Kathmandu")
    assert output(odd, view, "csv", nepal) == output(odd, view, "csv")
    here, there = (json.loads(output(odd, view, "json", zone)) for zone in ("", nepal))
    assert "00:00:0" in str(here.pop("header")) and "05:45:0" in str(there.pop("header"))
    assert here == there


def shape(screen):
    """Which columns hold a letter or a digit, which another mark, and which nothing."""
    def columns(c):
        if unicodedata.east_asian_width(c) == "W":
            return "##"
        return c if c.isascii() and (c.isalnum() or c.isspace()) else "#"
    return "".join(map(columns, screen))


@pytest.mark.parametrize("view, options, keys, drawn", [
    ("report", "", "i", r"(?s)Header.*Percentages.*(┘|-\+)"),
    ("report", "", "", r"\n00:00"),
    ("annotate", "", "", r"\? help"),
    ("two builds", "", "", r"\? help"),
    ("c2c", "", "Enter", "q back"),
    ("annotate", "--stdio --no-pager", "", "status 0"),
    ("waits", "", "", "status 0"),
])
def test_the_terminal_stays_aligned(odd, view, options, keys, drawn):
    screens = {}
    with Terminal(odd.path) as terminal:
        for locale in LOCALES:
            terminal.start(f"{under(locale)} PAGER=cat lookback {VIEWS[view]} {options}")
            terminal.expect(r"x1b\[2J")
            screens[locale] = terminal.expect(drawn, keys)
    latin = screens.pop(LATIN)
    [usual] = set(screens.values())
    assert latin.isascii() and not usual.isascii() and shape(latin) == shape(usual)


def test_c2c_searches_its_rows(odd):
    with Terminal(odd.path) as terminal:
        terminal.start("lookback c2c -i data")
        terminal.expect(r"Line +Cost +Verdict.*\n +0 +100.00% +false sharing +data=")
        terminal.expect("Not found", "Enter / nowhere Enter")
        terminal.expect(r"at 0x\w+0: 3 hardware samples", "/ 33.33% Enter a")
        terminal.expect("status 0", "q q q")


def test_the_report_s_tui_reads_a_pipe_once(odd):
    with Terminal(odd.path) as terminal:
        terminal.start("mkfifo pipe; cat piped >pipe & lookback report -i pipe -e cpu-clock")
        terminal.expect(r"x1b\[2J")
        terminal.expect("status 0", "q")


def test_annotate_finds_the_function_with_the_most_memory_samples(odd):
    result = odd.run("lookback annotate -i data -e mem --format json").json()
    assert (result["symbol"], result["events"][0]["samples"]) == (SHOWN, 3)


@pytest.mark.parametrize("command", [
    "report -i data --format html", "diff data data --format html", "export -i kept --pprof -"])
def test_formats_of_stacks_refuse_memory_samples(odd, command):
    result = odd.run(f"lookback {command} -e mem", check=False)
    assert (result.status, result.stdout) == (2, "") and "mem has no stacks" in result.stderr


def test_waits_needs_a_state(odd):
    assert odd.run("lookback waits -i data --state ''", check=False).status == 2
