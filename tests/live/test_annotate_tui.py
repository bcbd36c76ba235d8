"""The TUIs of annotate and `diff --annotate`, driven through tmux."""

import pytest
from annotated import build, find, instructions, line_of, write_known, write_samples
from terminal import Terminal

IN_LOOP = rf"src/annotated.h:{line_of('HOT', 'annotated.h')}  scramble"


def under_cursor(marker):
    return rf"annotated.c:{line_of(marker)}  work"


@pytest.fixture
def terminal(host):
    build(host)
    write_known(host, "data")
    with Terminal(host.path) as opened:
        yield opened


def test_hot_instructions_and_events(terminal):
    terminal.start("lookback annotate -i data work")
    terminal.expect(rf"(?s)Column 2: page-faults, 10 samples.*60.00 +0.00 [^\n]*divq.*{IN_LOOP}")
    terminal.expect(r"(?s)10.00 +0.00 [^\n]*jmp.*annotated.c:\d+  work", "Tab Tab")
    terminal.expect(IN_LOOP, "BTab")
    terminal.expect(r"60000 +0 .*divq", "H t")
    terminal.expect(r" 60 +0 .*divq", "t")
    terminal.expect(r"30.00 +0.00 .*divq", "t p")
    terminal.expect(r"Column 1: cpu-clock", "e", without="page-faults")
    terminal.expect(rf"(?s)100.00 [^\n]*movb.*{under_cursor('FAULTS')}", "e H", without="cpu-clock")
    terminal.expect("cpu-clock page-faults", "e")
    terminal.expect("status 0", "q")


def test_what_is_shown(host, terminal):
    terminal.start("lookback annotate -i data work -e cpu-clock")
    terminal.expect(r"\d: return \(value")
    host.run("truncate -s 0 src/*")
    terminal.expect(r"│ +/tmp\S+/src/annotated.h:\d+\n", "k")
    terminal.expect(IN_LOOP, "k", without=r"\d: return|│ +/tmp")
    terminal.expect("divq", "s", without="return")
    terminal.expect(r"48 f7 f. +divq", "o")
    terminal.expect(r"div +r", "o M")
    terminal.expect(r"Hottest source lines\n +90.00", "l")
    terminal.expect("instructions folded", "l L 50 Enter H", without="imul")
    terminal.expect("imul", "Up Up Up Up Enter / imul Enter")
    terminal.expect("follow a call", "?")
    terminal.expect("Input: data", "q i")


def test_following_calls_and_jumps(terminal):
    terminal.start("lookback annotate -i data work")
    terminal.expect(IN_LOOP)
    terminal.expect(rf"(?s)┏.*{under_cursor('i < rounds')}", "/ jne Enter")
    terminal.expect(IN_LOOP, "Enter")
    terminal.expect(under_cursor("i < rounds"), "BSpace")
    terminal.expect("Symbol: nap", "/ callq Enter Enter")
    terminal.expect(rf"(?s)Symbol: work.*{under_cursor('BLOCKS')}", "q")
    terminal.expect("Symbol: complain", "n n Enter")
    terminal.expect("Not found", "q / nowhere Enter")
    for width, height in (3, 2), (1, 1), (20, 5), (150, 50):
        terminal.resize(width, height)
        terminal.press("Tab k End Enter Home H")
    terminal.expect(r"(?s)divq.*BLOCKS.*work.cold")


def test_two_builds(host, terminal):
    write_samples(host, [(0, find(instructions(host, "work"), "div"), 180, 1000)], "after")
    terminal.start("lookback diff --annotate work data after")
    terminal.expect(rf"(?s)90us → 180us.*30us [^\n]*imulq[^\n]*│.*{under_cursor('CALLS')}")
    terminal.expect(rf"(?s)Before: page-faults.*{under_cursor('FAULTS')}", "e H")
    terminal.expect("status 0", "q")


def test_from_an_inlined_row_of_a_report(host, terminal):
    host.run("mv src moved")
    terminal.start("lookback report -i data -e cpu-clock --inline --no-children -S scramble "
                   f"-M intel --source-map {host.path}/src=moved")
    terminal.expect(r"scramble \(inlined\)")
    terminal.expect(rf"(?s)Symbol: work.*\d: return.*div +r.*{IN_LOOP}", "a")
