"""Living in a Python process: threads, signals, forks and NumPy's BLAS."""

import multiprocessing
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gprelm import GPRELMRegressor, last_device
from support import python, smooth

X, y = smooth(2000)


@pytest.fixture(scope="module")
def model():
    return GPRELMRegressor(layer="random", hidden=600, sigma=0.01, device="cpu").fit(X, y)


def repeated(rows, count):
    """So many copies of the first row, in no memory."""
    return np.broadcast_to(rows[0], (count, *rows.shape[1:]))


JOBS = {
    "fit": lambda model, X, y: GPRELMRegressor(**model.get_params()).fit(X, y),
    "fit_like": lambda model, X, y: model.fit_like(X, y),
    "predict": lambda model, X, y: model.is_novel(X),
}


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize(
    ("job", "rows"), [("fit", 10**12), ("fit_like", 10**12), ("predict", 10**8)]
)
def test_ctrl_c_stops_a_job_that_would_outlast_the_timeout(model, job, rows):
    def child():
        before = model.predict(X)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            JOBS[job](model, repeated(X, rows), repeated(y, rows))
        assert_array_equal(model.predict(X), before)

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join(timeout=90)
    process.kill()
    assert process.exitcode == 0


@pytest.mark.parametrize("job", JOBS)
def test_other_threads_run_meanwhile(model, job):
    seen, finished = [], []

    def work():
        for _ in range(20):
            if not seen:
                JOBS[job](model, X, y[:, None])
        finished.append(True)

    # A thread now keeps the GIL until it lets go of it.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    worker = threading.Thread(target=work)
    worker.start()
    seen.append(not finished)
    worker.join()
    sys.setswitchinterval(interval)
    assert seen == [True]
    assert finished


def test_threads_share_a_model(model):
    with ThreadPoolExecutor(4) as pool:
        for got in pool.map(model.predict_interval, [X[:300]] * 8):
            assert_array_equal(got, model.predict_interval(X[:300]))


def test_numpys_blas_is_left_alone():
    printed = python("""
import numpy as np, sklearn.base
from threadpoolctl import threadpool_info, threadpool_limits

def state():
    product = a @ a.T
    pools = {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()}
    return pools, product.tobytes(), np.linalg.cholesky(product).tobytes(), np.float64(5e-324) * 2

a = np.random.default_rng(0).normal(size=(300, 400))
threadpool_limits(3)
before = state()
import gprelm
assert state() == before
for threads in (1, 2):
    gprelm.GPRELMRegressor(layer="random", threads=threads).fit(a, a[:, 0]).predict(a)
    assert state() == before
print(*set(before[0].values()))
""")
    assert printed.split() == ["3"]


@pytest.mark.parametrize(
    "work",
    [
        "model.predict(x, return_std=True)",
        "model.predict(x[:1])",
        "model.fit(x, x.sum(1))",
        "model.hidden_layer(x)",
        "model.save(str(threading.get_ident()))",
    ],
)
def test_python_ends_cleanly_while_daemon_threads_work(work, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    python(f"""
import threading, time, numpy, gprelm
x = numpy.random.default_rng(0).normal(size=(20000, 4))
model = gprelm.GPRELMRegressor(layer="random", hidden=100).fit(x, x.sum(1))
def serve():
    while True:
        {work}
for _ in range(3):
    threading.Thread(target=serve, daemon=True).start()
time.sleep(0.2)
""")


def test_each_thread_knows_where_it_last_predicted(model):
    model.predict(X)
    with ThreadPoolExecutor(1) as pool:
        assert (last_device(), pool.submit(last_device).result()) == ("cpu", None)
