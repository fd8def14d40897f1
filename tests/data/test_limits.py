import sys

import psutil
import pytest

from rocs_ppl.data import limits

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has these limits")

VERSION_2 = ("0::/job/step", "cgroup2", "memory.max", "memory.current", "max", "")
VERSION_1 = (
    *("4:cpu,memory:/job/step", "cgroup", "memory.limit_in_bytes", "memory.usage_in_bytes"),
    *(str(2**63), "total_"),
)


@pytest.mark.parametrize("root", ["/", "/job"])
@pytest.mark.parametrize("version", [VERSION_1, VERSION_2])
def test_the_limit_of_a_group_above_counts_less_its_cache(tmp_path, monkeypatch, version, root):
    membership, kind, limit, usage, unlimited, prefix = version
    job = tmp_path / "mount" / ("job" if root == "/" else "")
    (job / "step").mkdir(parents=True)
    for folder, most in ((job, "5000"), (job / "step", unlimited)):
        (folder / limit).write_text(f"{most}\n")
        (folder / usage).write_text("3000\n")
        (folder / "memory.stat").write_text(f"anon 9\n{prefix}inactive_file 700\n")
    (tmp_path / "cgroup").write_text(f"7:pids:/other\n{membership}\n")
    (tmp_path / "mountinfo").write_text(f"3 2 0:5 {root} {tmp_path}/mount rw - {kind} none rw\n")
    monkeypatch.setattr(limits, "_PROCESS", tmp_path)
    assert limits.available_memory() == 2700


def test_a_limit_on_the_address_space_counts():
    process = psutil.Process()
    before = process.rlimit(psutil.RLIMIT_AS)
    process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + 200_000_000, before[1]))
    try:
        assert 0 < limits.available_memory() < 250_000_000
    finally:
        process.rlimit(psutil.RLIMIT_AS, before)
