"""The TUIs of `report` and `diff`, driven through tmux."""

import pytest
from known import SHOP, row, write
from terminal import Terminal


@pytest.fixture
def terminal(host):
    write(host, "lookback.data", SHOP)
    with Terminal(host.path) as opened:
        yield opened


def test_expanding_searching_and_help(terminal):
    terminal.start("lookback report -s sym")
    terminal.expect(r"\+ +70.00% +0.00% +\[.\] main")
    terminal.expect(r"\+ 57.00% serve\n.*\+ 13.00% load", "Enter")
    terminal.expect(r"30.00% parse", "Down Down Enter")
    terminal.expect(r"\+ +70.00%", "C", without="57.00% serve")
    terminal.expect(r"15.00% write\n +sys_write", "E")
    terminal.expect(r"\[.\] flush", "/ FLU Enter", without=r"\[.\] main")
    terminal.expect(r"\[.\] main", "Escape")
    terminal.expect("zoom into a process", "?")
    terminal.expect("Percentages are of 100ms", "q i")
    terminal.expect("status 0", "q q")


def test_callers_and_callees(terminal):
    terminal.start("lookback report -s sym --no-children -g none")
    terminal.expect("parse")
    terminal.expect(r"(?s)Callers of gc.*13.00% load.*12.00% serve.*Callees of gc.*20.00% mark",
                    "End c")
    terminal.expect(r"13.00% +0.00% +Callers of load", "Down Down c")


def test_zooming(terminal):
    terminal.start("lookback report -s sym --no-children")
    terminal.expect(r"40.00% +\[.\] parse")
    terminal.expect(r"30.00% +10:app.*\n.*10.00% +20:db", "p")
    terminal.expect(r"(?s)30 samples > tgid 20:db.*66.67% +\[.\] write", "Down Enter")
    terminal.expect(r"(?s)> dso libc.so.6.*write", "d", without="parse")
    terminal.expect(r"100 samples\n", "BSpace BSpace")
    terminal.expect(r"30 samples > container pg", "o Down Enter")


def test_sort_event_and_time_range(terminal):
    terminal.start("lookback report --no-children")
    terminal.expect(r"█+▄+▅+\n2027-01-01 00:00:00 +2027-01-01 00:00:30")
    terminal.expect("unknown sort key 'nope'", "s nope Enter")
    terminal.expect(r"\+ +70.00% +10:app\n", "q s tgid,pid Enter H")
    terminal.expect(r"15.00% +11:app", "Enter")
    terminal.expect(r"50 samples > 00:00:10 to 00:00:30", "T Right Space Right Enter")
    terminal.expect(r"(?s)^offcpu-time.*100.00% +20:db", "Tab Tab")
    terminal.expect(r"83.33% +10:app", "Escape")


def test_resizing(terminal):
    terminal.start("lookback report")
    terminal.expect("main")
    for width, height in [(3, 2), (20, 5), (1, 1)]:
        terminal.resize(width, height)
        terminal.press("Enter ? Down q T Right q z q / x BSpace Enter c q")
    terminal.resize(160, 40)
    screen = terminal.expect(r"(?s)\n.{141}2027-01-01 00:00:30\n.*sys_write")
    assert screen.splitlines()[39].startswith("? help")


def test_annotate_opens_from_a_row(host, terminal):
    host.write("spin.c", "int main(void) { for (volatile int i = 0; i < 100000000; i++); }")
    host.run("gcc -g spin.c -o spin; lookback record --no-off-cpu -o run -- ./spin")
    terminal.start("lookback report -i run --no-children")
    terminal.expect(r"\[.\] main")
    terminal.expect("cmp", "a")
    terminal.expect(r"\[.\] main", "q", without="cmp ")


def test_diff(host, terminal):
    write(host, "after", [row("parse", 900), row("gc", 100)])
    terminal.start("lookback diff lookback.data after")
    terminal.expect(r"40.00% +90.00% +\+50.00% +22.50x +\[.\] parse")
    terminal.expect("Cannot annotate", "a")
    terminal.expect("status 0", "q q")
