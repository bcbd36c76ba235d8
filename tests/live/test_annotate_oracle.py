"""
Instruction boundaries against objdump; lines and inline chains against addr2line. binutils 2.40
names the wrong file for some rows of DWARF 5 and misses inlined calls in clang's, so it judges
each address's own line, and LLVM's addr2line the whole chain.
"""

import os
import re

import pytest
from annotated import SOURCES

LIBC = "/lib/x86_64-linux-gnu/libc.so.6"


def list_code(host, file):
    """By address: the length, and the chain as (function, file, line)."""
    code = {}
    for line in host.run(f"list_code {file}").stdout.splitlines():
        address, length, _, *chain = line.split("\t")
        code[address] = (int(length), list(zip(chain[::3], chain[1::3], chain[2::3])))
    return code


def check_boundaries(host, file, code):
    dump = host.run(f"objdump -dw {file}").stdout
    lengths = {at: len(raw.split()) for at, raw in re.findall(r"^ *(\w+):\t([\w ]+)", dump, re.M)}
    assert [at for at, (length, _) in code.items() if lengths.get(at) != length] == []


def ask(host, tool, file, addresses):
    (host.path / "addresses").write_text("\n".join(addresses) + "\n")
    output = host.run(f"{tool} -e {file} -a -i -f <addresses").stdout
    for block in re.split(r"^0x0*", output, flags=re.M)[1:]:
        address, *rest = block.splitlines()
        yield address, [(function, *place.split(" (")[0].rsplit(":", 1))
                        for function, place in zip(rest[::2], rest[1::2])]


def lines(chain):
    return [line for _, _, line in chain if line not in "0?"]


def own_line(chain):
    return lines(chain[:1])


def names(chain):
    """The outermost function's name comes from the symbol table in addr2line."""
    files = [os.path.basename(file) for _, file, line in chain if line not in "0?"]
    return files, [function for function, _, _ in chain[:-1]]


def check_lines(host, file, code, step):
    addresses = list(code)[::step]
    assert sum(len(code[at][1]) > 1 for at in addresses) > 100, "there are inlined calls to check"
    for tool, views in ("addr2line", [own_line]), ("llvm-addr2line", [lines, names]):
        answers = dict(ask(host, tool, file, addresses))
        for view in views:
            assert [(at, code[at][1], answers[at]) for at in addresses
                    if view(code[at][1]) != view(answers[at])][:3] == [], tool


def test_libc(host):
    code = list_code(host, LIBC)
    assert len(code) > 300000
    check_boundaries(host, LIBC, code)
    check_lines(host, LIBC, code, 7)


def check_program(host, compiler, version, source):
    host.run(f"{compiler} -O2 -gdwarf-{version} {SOURCES}/annotate_sources/{source} -o prog")
    code = list_code(host, "prog")
    check_boundaries(host, "prog", code)
    check_lines(host, "prog", code, 1)


@pytest.mark.parametrize("version", [4, 5])
@pytest.mark.parametrize("compiler", ["g++", "clang++-22"])
@pytest.mark.parametrize("source", ["hot.cc", pytest.param("templates.cc", marks=pytest.mark.slow)])
def test_templates(host, compiler, version, source):
    check_program(host, compiler, version, source)


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_discarded_code_lends_no_lines(host, linker):
    host.write("prog.c", "volatile int v;\nvoid unused(void) {\n" + "v += 99;\n" * 1500 + "}\n"
               "int main(void) { for (int i = 0; i < 9; i++) v += i; }\n")
    host.run(f"gcc -g -fuse-ld={linker} -ffunction-sections -Wl,--gc-sections prog.c -o prog")
    chains = [chain for _, chain in list_code(host, "prog").values()]
    assert {link for chain in chains for link in chain} == {("main", f"{host.path}/prog.c", "1504")}
