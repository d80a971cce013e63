"""Run the two Slurm scripts of docs/clusters.md, with the `sharesim` on the path, on a Slurm of one node.

It needs root, and Debian's slurmd, slurmctld, slurm-client and munge. The daemons listen on loopback, keep their files
in a temporary folder, and are killed on any way out.
"""

import ctypes
import ipaddress
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir, contextmanager, suppress
from pathlib import Path

import psutil

import sim

PAGE = Path(__file__).resolve().parents[1] / "docs" / "clusters.md"
PATIENCE_SECONDS = 300
PR_SET_CHILD_SUBREAPER = 36
# The scheduler, and a nanny and a worker for each of two tasks.
DASK_PORTS = 5
DESIGN = "sizes: [10, 20]\nr: [1, 10]\nreport: false\nreplicates: {}\n"
CONFIG = """\
ClusterName=test
SlurmctldHost={host}({address})
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={home}/munge.socket
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
MessageTimeout=60
MinJobAge=3600
ReturnToService=2
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName={host} NodeAddr={address} CPUs=2
PartitionName=all Nodes=ALL Default=YES
"""


def shell(*command: str) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, timeout=PATIENCE_SECONDS).stdout


def wait_until(what: str, condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited in vain until {what}")
        time.sleep(0.3)


def descendants() -> list[psutil.Process]:
    """Those that still run. An orphan stays a zombie of this process."""
    running = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if process.status() != psutil.STATUS_ZOMBIE:
                running.append(process)
    return running


def kill_descendants() -> None:
    while processes := descendants():
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        time.sleep(0.1)


def free_ports(address: str) -> list[int]:
    with socket.create_server((address, 0)) as first, socket.create_server((address, 0)) as second:
        return [first.getsockname()[1], second.getsockname()[1]]


@contextmanager
def slurm(home: Path) -> Iterator[None]:
    # Slurm listens at the address of the host's name, whatever its config says.
    host = socket.gethostname()
    address = socket.gethostbyname(host)
    if not ipaddress.ip_address(address).is_loopback:
        sys.exit(f"Slurm would listen on {address}. Give {host} a loopback address in /etc/hosts.")
    config = CONFIG.format(host=host.partition(".")[0], address=address, ports=free_ports(address), home=home)
    (home / "slurm.conf").write_text(config)
    os.environ["SLURM_CONF"] = str(home / "slurm.conf")
    (home / "state").mkdir()
    (home / "spool").mkdir()

    def start(*command: str) -> None:
        """setpriv ends the daemon even if this process gets SIGKILL."""
        with (home / f"{command[0]}.log").open("w") as log:
            subprocess.Popen(["setpriv", "--pdeathsig", "KILL", *command], stdout=log, stderr=log)

    # Slurm detaches its jobs. This keeps them among our descendants.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        shell("mungekey", "--create", f"--keyfile={home}/munge.key")
        files = [f"--{kind}-file={home}/munge.{kind}" for kind in ("key", "pid", "seed")]
        # Without --force it refuses a socket that other users cannot reach.
        start("munged", "--foreground", "--force", f"--socket={home}/munge.socket", *files)
        wait_until("munged listens", (home / "munge.socket").exists)
        start("slurmctld", "-D")
        start("slurmd", "-D")
        wait_until("the node is idle", node_is_idle)
        yield
    except BaseException:
        for log in sorted([*home.rglob("*.log"), *home.rglob("*.out"), *home.rglob("*.err")]):
            print(f"--- {log.name}\n{log.read_text(errors='replace')[-3000:]}", file=sys.stderr)
        raise
    finally:
        kill_descendants()


def node_is_idle() -> bool:
    return subprocess.run(["sinfo", "--noheader", "--format=%T"], capture_output=True).stdout.strip() == b"idle"


def state(job: str) -> str:
    return shell("squeue", "--noheader", "--states=all", f"--jobs={job}", "--format=%T").strip()


def has_ended(job: str) -> bool:
    return state(job) in ("COMPLETED", "FAILED")


def submit(replicates: int) -> str:
    Path("mine.yaml").write_text(DESIGN.format(replicates))
    return shell("sbatch", "--parsable", "--ntasks=2", "sweep.sh").strip()


def listeners() -> list[tuple[str, str, int]]:
    """The program, address and port of each listening socket."""
    found = []
    for process in descendants():
        with suppress(psutil.NoSuchProcess):
            sockets = process.net_connections("tcp")
            found += [(process.name(), *each.laddr) for each in sockets if each.status == psutil.CONN_LISTEN]
    return found


def dask_ports() -> int:
    return len({port for name, _, port in listeners() if not name.startswith(("slurm", "srun"))})


def stored_replicates() -> int:
    """The most that a cell of the script's run has. Its folder cannot be read at first."""
    with suppress(sim.InputError, KeyError):
        return int(max(sim.load("outputs/mine")["replicates"], default=0))
    return 0


def check_same_numbers(folder: str, *plain_run: str) -> None:
    plain = f"plain-{Path(folder).name}"
    shell("sharesim", *plain_run, "report=false", f"out={plain}")
    columns = ["replicates", "measured", "se", "z"]
    table = sim.load(folder)[columns]
    assert len(table) > 0 and table.equals(sim.load(plain)[columns]), f"{folder} differs from a plain run"


def check_launcher() -> None:
    shell("bash", "launch.sh")
    states = ["squeue", "--noheader", "--array", "--states=all", "--format=%T"]
    wait_until("Slurm has completed a job for each point", lambda: shell(*states).split() == ["COMPLETED"] * 2)
    # Had a job failed, the parent would have done its work.
    assert all(len(sim.load(f"outputs/launched/jobs/{number}")) > 0 for number in range(2))
    check_same_numbers("outputs/launched", "-m", "r=1,10", "sizes=[10,20]")


def check_script() -> None:
    """Warn an endless run of its time limit, then finish it in another job."""
    daemons = set(descendants())
    job = submit(10**10)
    wait_until(
        "both workers are at work", lambda: has_ended(job) or (dask_ports() >= DASK_PORTS and stored_replicates())
    )
    assert dask_ports() == DASK_PORTS, listeners()
    assert all(ipaddress.ip_address(address).is_loopback for _, address, _ in listeners()), listeners()
    shell("scancel", "--batch", "--signal=USR1", job)
    wait_until("the job is queued again", lambda: state(job) == "PENDING")
    # Slurm would hold it for two minutes.
    shell("scancel", job)
    wait_until("the stopped job has left nothing running", lambda: set(descendants()) <= daemons)

    job = submit(stored_replicates() + 200_000)
    wait_until("the job ends", lambda: has_ended(job))
    assert state(job) == "COMPLETED"
    wait_until("the finished job has left nothing running", lambda: set(descendants()) <= daemons)
    check_same_numbers("outputs/mine", "experiment=mine.yaml")
    assert not [path for path in Path().rglob("*") if path.is_file() and b"PRIVATE KEY" in path.read_bytes()]


def main() -> None:
    for sign in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(sign, signal.default_int_handler)
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))
        (home / "work").mkdir()
        stack.enter_context(chdir(home / "work"))
        for name, body in re.findall(r"^```bash file=(\S+)\n(.*?)^```$", PAGE.read_text("utf-8"), re.M | re.S):
            Path(name).write_text(body)
        stack.enter_context(slurm(home))
        for check in (check_launcher, check_script):
            check()
            print(f"{check.__name__}: passed", flush=True)


if __name__ == "__main__":
    main()
