"""
A QEMU guest. Its root is an empty ext4 disk. The host's /usr, GCC, the checkout and the build are
mounted read-only at their own paths, so it has every program that the host has.
"""

import re
import select
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from .kernels import fetch_kernel, output
from .machine import Machine
from .paths import BUILD, GCC_PREFIX, HARNESS, ROOT, SEARCH_PATH

VIRTIOFSD = "/usr/lib/qemu/virtiofsd"
BOOT_SECONDS = 180
KERNEL_TROUBLE = re.compile(r"BUG:|WARNING:|Oops|Call Trace|Kernel panic|lockup|blocked for more")
# A kernel patches itself by way of a breakpoint, and on a busy host QEMU 7.2 may go on running that
# breakpoint. The CPU then hangs or, at a kprobe, jumps to 0. A test that ends so runs once more.
PATCHING_HANG = re.compile(
    r"(?s:soft lockup.*text_poke_bp_batch.*</TASK>)"
    r"|RIP: 0010:0x0\s(?s:.*?)<TASK>\s+\[.*\]  __schedule\+"
)
HUNG_WHILE_PATCHING = "hung while its kernel patched itself"
FILES = {
    "etc/passwd": "root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n",
    "etc/group": "root:x:0:\nnogroup:x:65534:\n",
    "etc/hostname": "guest\n",
    "etc/hosts": "127.0.0.1 localhost guest\n",
    "etc/machine-id": "0123456789abcdef0123456789abcdef\n",
    "etc/systemd/system/jobs.service": f"[Service]\nExecStart=/bin/sh {HARNESS}/serve.sh\n",
}


def mask_systemd_extras(config: Path) -> None:
    """Of what systemd runs at boot, only the journal is worth its time under emulation."""
    for kind, pattern in [
        ("system", "system/*.target.wants/*"),
        ("system-generators", "system-generators/*"),
    ]:
        (config / kind).mkdir(exist_ok=True)
        for name in {path.name for path in Path("/lib/systemd").glob(pattern)}:
            if "journald" not in name and not name.endswith(".target"):
                (config / kind / name).symlink_to("/dev/null")


class Guest(Machine):
    is_guest = True

    def __init__(self, series: str, cpus: int = 2, systemd: bool = False) -> None:
        self.name = series
        self.kernel = fetch_kernel(series)
        self.folder = tempfile.TemporaryDirectory(prefix="lookback-guest-")
        self.work = Path(self.folder.name)
        super().__init__(self.work / "exchange", Path("/scratch"), f"/guest/bin:{SEARCH_PATH}")
        self.exchange.mkdir()
        self.cpus = cpus
        self.systemd = systemd
        self.processes: list[subprocess.Popen[bytes]] = []
        self.read_only = [Path("/usr"), ROOT, BUILD, self.kernel.folder]
        if not GCC_PREFIX.is_relative_to("/usr"):
            self.read_only.append(GCC_PREFIX)
        try:
            self.make_disk()
            self.boot()
        except BaseException:
            self.close()
            raise

    def make_disk(self) -> None:
        root = self.work / "root"
        for folder in "dev proc sys run tmp root var/tmp var/log var/lib guest/bin".split():
            (root / folder).mkdir(parents=True)
        for folder in ("tmp", "var/tmp"):
            (root / folder).chmod(0o1777)
        for link in ("bin", "sbin", "lib", "lib64"):
            (root / link).symlink_to(f"usr/{link}")
        files = FILES | {
            "guest/mounts": "".join(f"{path}\n" for path in self.read_only),
            "guest/exchange": str(self.exchange),
            "guest/bin/modprobe": f'#!/bin/sh\nexec /sbin/modprobe -d {self.kernel.folder} "$@"\n',
        }
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        (root / "guest/bin/modprobe").chmod(0o755)
        mask_systemd_extras(root / "etc/systemd")
        shutil.copy("/usr/bin/busybox", root / "guest")
        shutil.copy(HARNESS / "init.sh", root / "guest")
        shutil.copy("/etc/ld.so.cache", root / "etc")
        shutil.copytree("/etc/alternatives", root / "etc/alternatives", symlinks=True)
        for number, module in enumerate(self.kernel.module_files("virtio_pci", "virtiofs")):
            shutil.copy(module, root / f"guest/{number}.ko")
        output("mke2fs", "-qt", "ext4", "-d", root, self.work / "disk", "4G")

    def spawn(self, *command: str | Path) -> None:
        """Whatever becomes of the tests, the process does not outlive them."""
        with open(self.work / "log", "ab") as log:
            self.processes.append(
                subprocess.Popen(
                    ["setpriv", "--pdeathsig", "KILL", *command],
                    stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                )
            )

    def share(self, tag: str, source: Path, cache: str, mounts: list[Path]) -> list[str]:
        """Starts a file server, and returns QEMU's options for it."""
        path = self.work / f"{tag}.socket"
        path.unlink(missing_ok=True)
        binds = "".join(f"mount -m -o bind,ro {p} {source}{p}; " for p in mounts)
        serve = f"{VIRTIOFSD} --socket-path={path} -o source={source},cache={cache},sandbox=chroot"
        self.spawn("unshare", "--mount", "sh", "-ec", f"{binds}exec {serve}")
        while not path.exists():
            assert self.processes[-1].poll() is None, self.logs()
            time.sleep(0.01)
        return [
            "-chardev", f"socket,id={tag},path={path}",
            "-device", f"vhost-user-fs-pci,chardev={tag},tag={tag}",
        ]

    def boot(self) -> None:
        self.console_seen = 0
        shares = self.share("host", self.work / "host", "always", self.read_only)
        shares += self.share("exchange", self.exchange, "none", [])
        # With a thread for each of 16 CPUs, any kprobe brings on PATCHING_HANG within seconds.
        accel = "tcg,thread=single" if self.cpus > 2 else "tcg"
        then = "/lib/systemd/systemd --unit=jobs.service" if self.systemd else ""
        with socket.socket(socket.AF_UNIX) as listener:
            address = self.work / "control.socket"
            address.unlink(missing_ok=True)
            listener.bind(str(address))
            listener.listen()
            listener.settimeout(BOOT_SECONDS)
            self.spawn(
                "qemu-system-x86_64", "-accel", accel, "-cpu", "max,la57=off",
                "-smp", str(self.cpus), "-nodefaults", "-display", "none", "-no-reboot",
                "-object", "memory-backend-memfd,id=ram,size=2G,share=on",
                "-machine", "q35,memory-backend=ram", "-m", "2G", *shares,
                "-drive", f"id=disk,if=none,format=raw,cache=unsafe,file={self.work}/disk",
                "-device", "nvme,drive=disk,serial=root",
                "-serial", f"file:{self.work}/console", "-serial", f"unix:{address}",
                "-kernel", self.kernel.image, "-append",
                "console=ttyS0 loglevel=5 panic=-1 mitigations=off tsc=reliable cryptomgr.notests "
                "softlockup_all_cpu_backtrace=1 "
                "root=/dev/nvme0n1 rw rootwait init=/guest/busybox -- sh /guest/init.sh "
                + (then or f"/bin/sh {HARNESS}/serve.sh"),
            )
            self.control = listener.accept()[0]
        self.await_answer(BOOT_SECONDS)

    def logs(self) -> str:
        return (self.work / "log").read_text(errors="replace")[-2000:] + self.console()[-20000:]

    def await_answer(self, timeout: float) -> None:
        deadline = time.monotonic() + timeout
        while time.monotonic() < deadline and not PATCHING_HANG.search(self.console()):
            if select.select([self.control], [], [], 5)[0]:
                if self.control.recv(1):
                    return
                break
        self.power_off()
        what = HUNG_WHILE_PATCHING if PATCHING_HANG.search(self.console()) else "does not answer"
        raise AssertionError(f"the {self.name} guest {what}:\n{self.logs()}")

    def console(self) -> str:
        path = self.work / "console"
        return path.read_text(errors="replace") if path.exists() else ""

    def execute(self, job: Path, timeout: float) -> None:
        self.control.sendall(f"{job}\n".encode())
        self.await_answer(timeout + 60)

    def check_kernel_log(self) -> None:
        """Fails if the kernel has complained since the last check."""
        console = self.console()
        news, self.console_seen = console[self.console_seen:], len(console)
        what = HUNG_WHILE_PATCHING if PATCHING_HANG.search(news) else "logged"
        assert not KERNEL_TROUBLE.search(news), f"the {self.name} guest {what}:\n{news}"

    def power_off(self) -> None:
        """As a power cut: what the guest has not written to its disk is lost."""
        while self.processes:
            process = self.processes.pop()
            process.kill()
            process.wait()

    def close(self) -> None:
        self.power_off()
        self.folder.cleanup()
