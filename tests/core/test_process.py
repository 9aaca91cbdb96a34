"""Threads, forks, signals and memory: what needs a process of its own gets one."""

import gc
import signal
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import threadpoolctl

import facecore as fc
from facecore.core.threads import parallel_map
from tests.scripts import run

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs fork, signals or rlimits")


def test_import_loads_nothing_heavy():
    heavy = {"matplotlib", "sklearn", "dask", "cv2", "PIL", "pooch", "click", "tqdm", "scipy"}
    assert run(f"print(sorted({heavy} & set(sys.modules)))") == "[]"


@pytest.mark.parametrize("make", [fc.Recognizer, fc.eigenfaces, fc.lbph])
def test_naming_one_face_needs_no_scipy(make, tmp_path):
    faces = fc.make_faces(8, 4)
    make().fit(faces).save(path := tmp_path / "model.npz")
    script = f"""
        match, = fc.load({str(path)!r}).identify(fc.make_faces(8, 4).images[9])
        print(match.label, "scipy" in sys.modules)
    """
    assert run(script) == f"{faces.labels[9]} False"


@pytest.mark.parametrize("level", ["", pytest.param("portable", marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    "call",
    [
        "fc.PCA().fit(X).transform(X)",
        "fc.FLD().fit(X.T, y[:5]).predict(X.T)",
        "fc.SVC().fit(X, y).predict(X)",
        "fc.load(path).predict(X)",
    ],
)
def test_blas_is_loaded_by_whichever_call_comes_first(call, level, tmp_path):
    fc.SVC().fit(np.eye(5), range(5)).save(path := tmp_path / "model.npz")
    script = f"X, y, path = random.random((12, 5)), np.arange(12) % 2, {str(path)!r}"
    assert run(f"{script}; print(np.isfinite({call}).all())", FACECORE_SIMD=level) == "True"


def test_the_environment_sets_threads_and_instruction_set():
    lines = run("fc.show_config()", OMP_NUM_THREADS="1,4", FACECORE_SIMD="portable").splitlines()
    assert lines[0].split()[-1] == "portable"
    assert lines[-1].split() == ["threads", "1"]


@linux_only
def test_affinity_is_respected():
    script = "os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); fc.set_num_threads()"
    assert run(f"{script}; print(fc.get_num_threads())") == "1"


def test_bad_thread_counts():
    with pytest.raises(ValueError, match="from 1 to"):
        fc.set_num_threads(0)
    with pytest.raises(TypeError, match="integer"):
        fc.set_num_threads(1.5)


def test_parallel_map_nests_and_raises_the_first_failure(set_threads):
    set_threads(4)
    assert parallel_map(lambda i: sum(parallel_map(abs, range(i))), range(5)) == [0, 0, 1, 3, 6]
    with pytest.raises(IndexError, match="pop from empty"):
        parallel_map(lambda i: [].pop() if i == 7 else 1 / (i - 8), range(100))


def test_concurrent_callers_agree_and_leave_blas_as_it_was(faces):
    def work(_):
        shared = model.identify(faces.images, top=2)
        return shared, fc.pca_svm().fit(faces).predict(faces).tolist()

    model = fc.Recognizer().fit(faces)
    before = threadpoolctl.threadpool_info()
    with ThreadPoolExecutor(8) as executor:
        results = list(executor.map(work, range(32)))
    assert results == [work(0)] * 32
    assert threadpoolctl.threadpool_info() == before


@linux_only
def test_a_forked_child_can_fit_even_while_the_parent_is_busy():
    script = """
        faces = fc.make_faces(10, 6)
        def work():
            return [make().fit(faces).score(faces) for make in (fc.Recognizer, fc.pca_svm)]
        expected, statuses = work(), []
        def busy():
            while len(statuses) < 5:
                fc.PCA(5).fit(faces.images).transform(faces.images)
        thread = threading.Thread(target=busy)
        thread.start()
        for _ in range(5):
            if not (child := os.fork()):
                signal.alarm(60)
                os._exit(work() != expected)
            statuses.append(os.waitpid(child, 0)[1])
        thread.join()
        print(statuses)
    """
    assert run(script) == "[0, 0, 0, 0, 0]"


@linux_only
def test_a_fork_waits_for_another_thread_to_load_blas():
    script = """
        import logging  # whose own fork hook must not get ahead of the import
        X = random.random((300, 200))
        thread = threading.Thread(target=fc.PCA(5).fit, args=(X,))
        thread.start()
        while "scipy.linalg" not in sys.modules:
            time.sleep(0.001)
        if not (child := os.fork()):
            signal.alarm(30)
            os._exit(fc.FLD().fit(X, np.arange(300) % 3).n_components_)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    """
    assert run(script) == "2"


# Each would run for far longer than the moment at which it is interrupted.
LONG_CALLS = {
    "gram": ("fc.PCA(5)", "random.integers(0, 256, (9000, 30_000), 'B')", "model.fit(X)"),
    "eigen": ("fc.PCA()", "random.random((5000, 4500))", "model.fit(X)"),
    "fld": ("fc.FLD()", "random.random((7000, 7100), 'f')", "model.fit(X, y % 9)"),
    "working sets": ("fc.SVC(1e4)", "random.random((60_000, 20))", "model.fit(X, y % 2)"),
    "large pairs": ("fc.SVC(1e4)", "random.random((60_000, 20))", "model.fit(X, y % 6)"),
    "small pairs": ("fc.SVC(1e6)", "random.random((60_000, 3))", "model.fit(X, y % 300)"),
    "nearest": (
        "fc.NearestTemplate('chi2')",
        "random.random((60_000, 99))",
        "model.__sklearn_clone__().fit(X, y).predict(X)",
    ),
    "search": ("fc.SVC(1e4)", "random.random((30_000, 20))", "fc.search(model, {}, X, y % 2)"),
    "recognizer": (
        "fc.Recognizer([fc.SVC(1e4)], false_accept_rate=None)",
        "random.random((60_000, 20))",
        "model.fit(X, y % 2)",
    ),
}


@pytest.mark.slow
@linux_only
@pytest.mark.parametrize("name", LONG_CALLS)
def test_ctrl_c_ends_a_long_call_and_leaves_the_old_model(name):
    model, data, call = LONG_CALLS[name]
    script = f"""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        X = {data}
        y, small = np.arange(len(X)), X[:12]
        model = {model}.fit(small, y[:12] % 6)
        answer = getattr(model, "predict", None) or model.transform
        before = answer(small)
        threading.Timer(0.4, os.kill, (os.getpid(), {signal.SIGINT.value})).start()
        try:
            {call}
        except KeyboardInterrupt:
            print(np.array_equal(answer(small), before))
    """
    assert run(script) == "True"


@pytest.mark.slow
@linux_only
@pytest.mark.parametrize(
    ("call", "outcome"),
    [
        ("fc.PCA(5, solver='dense').fit(np.eye(15_000, dtype='B'))", "MemoryError"),
        ("fc.SVC().fit(np.zeros((20_000, 1)), np.arange(20_000) // 2)", "MemoryError"),
        ("fc.SVC().fit(np.zeros((90_000, 1)), np.arange(90_000) // 9)", "ValueError"),
        ("fc.SVC().fit(np.zeros((90_000, 1)), np.arange(90_000))", "ValueError"),
        ("fc.PCA().partial_fit(np.zeros((2, 10**6), 'B'))", "ValueError"),
    ],
)
def test_under_a_memory_cap_calls_are_refused_cleanly(call, outcome):
    script = f"""
        import resource
        fc.PCA(2).fit(random.random((900, 900)))  # threads and BLAS buffers exist before the cap
        size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (size + 10**9, -1))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
        try:
            {call}
        except (MemoryError, ValueError) as error:
            print("MemoryError" if isinstance(error, MemoryError) else "ValueError")
    """
    assert run(script) == outcome


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "call", "count"),
    [
        (fc.eigenfaces, lambda model, few: model.predict(few.images[:1]), 100_000),
        (fc.Recognizer, lambda model, few: model.identify(few.images[:1], top=2), 1000),
        (fc.pca_svm, lambda model, few: model.verify(few.images[:1], few.labels[0]), 1000),
        (fc.pca_svm, lambda model, few: model.fit(few), 100),
    ],
)
def test_memory_stays_flat(make, call, count):
    few = fc.make_faces(6, 3, (16, 16))
    model = make().fit(few)

    def held_after(calls):
        for _ in range(calls):
            call(model, few)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    settled, later = held_after(count // 10), held_after(count)
    tracemalloc.stop()
    assert later - settled < 50_000
