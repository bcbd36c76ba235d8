#!/bin/sh
cp "$ROOT"/tests/data/version-1/*.lbk .
PYTHONPATH="$ROOT/tests/live" /usr/bin/python3 -B - <<'END'
import struct
from pathlib import Path

from segment_bytes import chunks

parts = []
for chunk in chunks(Path("plain.lbk").read_bytes()):
    codes, bits = chunk.unpack()
    head = struct.pack("<BHHqq", chunk.kind, len(codes), len(bits), chunk.start_ns, chunk.end_ns)
    parts.append(head + codes + bits)
for name, some in {"first": parts[:2], "all": parts, "first-lost": parts[1:6]}.items():
    Path(name).write_bytes(b"".join(some))
END
