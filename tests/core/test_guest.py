"""Sharing a process with gevent, threadpoolctl and BLAS, and a machine with other containers."""

import os
import sys
import threading

import pytest
import threadpoolctl

import facecore as fc
from facecore._kernels.runtime.blas_threads import blas_libraries, limit_blas
from facecore.core.cpus import usable_cpus
from facecore.core.threads import parallel_map
from tests.scripts import run

PATCH = "from gevent import monkey; monkey.patch_all()"


@pytest.mark.parametrize(("first", "later"), [(PATCH, ""), ("", PATCH)], ids=["before", "after"])
def test_greenlets_can_fit_whenever_gevent_patches(first, later):
    pytest.importorskip("gevent")
    script = f"""
        {later}
        import gevent
        from facecore.core.threads import parallel_map
        fc.set_num_threads(4)
        X, faces, lock = random.random((500, 500)), fc.make_faces(6, 4, (32, 32)), threading.Lock()
        def wait_for_lock(item):
            with lock:
                time.sleep(0.001)
            return item
        def work():
            waited = sum(parallel_map(wait_for_lock, range(5)))
            return fc.PCA(5).fit(X).n_components_, fc.pca_svm().fit(faces).score(faces), waited
        print({{each.get() for each in [gevent.spawn(work), gevent.spawn(work)]}})
    """
    assert run(script, first) == "{(5, 1.0, 10)}"


def test_threadpool_limits_holds_our_pool_too(set_threads):
    set_threads(3)
    with threadpoolctl.threadpool_limits(1):
        assert fc.get_num_threads() == 1
        assert set(parallel_map(lambda _: threading.get_ident(), range(50))) == {
            threading.get_ident()
        }
    assert fc.get_num_threads() == 3
    with threadpoolctl.threadpool_limits(1, user_api="blas"):
        assert fc.get_num_threads() == 3


def blas_counts():
    return [library.num_threads for library in blas_libraries()]


def on_each_thread(count, function):
    together = threading.Barrier(count, timeout=60)
    return parallel_map(lambda _: (together.wait(), function())[1], range(count))


def test_blas_is_held_to_one_thread_in_every_worker(set_threads):
    set_threads(3)
    before = blas_counts()
    assert on_each_thread(3, blas_counts) == [[1] * len(before)] * 3
    assert blas_counts() == before


def test_a_caller_who_leaves_before_another_gets_its_blas_limit_back():
    inside, may_leave = threading.Event(), threading.Event()
    seen = []

    def other_caller():
        with limit_blas(1):
            inside.set()
            may_leave.wait(60)
            seen.append(blas_counts())

    before, other = blas_counts(), threading.Thread(target=other_caller)
    with limit_blas(1):
        other.start()
        inside.wait(60)
    may_leave.set()
    other.join()
    assert seen == [[1] * len(before)]
    assert blas_counts() == before


def test_workers_keep_their_thread_local_values_between_jobs(set_threads):
    set_threads(3)
    local = threading.local()
    on_each_thread(3, lambda: setattr(local, "kept", True))
    assert on_each_thread(3, lambda: local.kept) == [True] * 3


@pytest.mark.skipif(sys.platform != "linux", reason="needs rlimits")
def test_a_process_that_may_start_no_thread_works_alone():
    script = """
        import resource
        X = random.random((500, 500))
        fc.set_num_threads(1)
        alone = fc.PCA(5).fit(X).components_
        size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (size + 2**29, -1))
        threading.stack_size(2**30)
        fc.set_num_threads(4)
        print(np.allclose(fc.PCA(5).fit(X).components_, alone))
    """
    assert run(script) == "True"


def version_1(quota):
    return {"cpu/cpu.cfs_quota_us": quota, "cpu/cpu.cfs_period_us": "100000"}


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/", {"cpu.max": "200000 100000"}, 2),
        ("0::/", {"cpu.max": "50000 100000"}, 1),
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/", {"cpu.max": "9900000 100000"}, 64),
        ("0::/a/b:c", {"a/cpu.max": "400000 100000"}, 4),
        ("0::/a/b", {"a/cpu.max": "400000 100000", "a/b/cpu.max": "300000 100000"}, 3),
        ("3:cpuset:/\n2:cpu,cpuacct:/docker/1f\n0::/", version_1("200000"), 2),
        ("2:cpu,cpuacct:/", version_1("-1"), 64),
        (None, {}, 64),
    ],
)
def test_a_quota_on_a_large_host_is_respected(groups, files, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | ({"proc/self/cgroup": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert usable_cpus(tmp_path) == expected
