"""Where things are. Guests see them at the same paths, read-only."""

import os
import shutil
import subprocess
from pathlib import Path

HARNESS = Path(__file__).resolve().parent
ROOT = HARNESS.parents[2]
BUILD = (ROOT / os.environ.get("LOOKBACK_BUILD", "build")).resolve()
WORKLOADS = BUILD / "workloads"
SHARED = ROOT.parent / "shared"
# Scripts get the caller's GCC and Node.js, which are newer than Debian's.
TOOLS = ":".join(os.path.dirname(shutil.which(name) or "/usr/bin/") for name in ("gcc", "node"))
SEARCH_PATH = f"{BUILD}:{WORKLOADS}:{HARNESS}/bin:{TOOLS}:/usr/sbin:/usr/bin"
# GCC keeps libgcc.a in PREFIX/lib/gcc/TARGET/VERSION.
LIBGCC = subprocess.check_output(["gcc", "-print-libgcc-file-name"], text=True).strip()
GCC_PREFIX = Path(LIBGCC).resolve().parents[4]
