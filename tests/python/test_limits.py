"""A fit under `ulimit -v` ends or raises, and never takes the interpreter with it."""

from support import python

SWEEP = """
import os, resource, signal, warnings
import gprelm, support

warnings.simplefilter("ignore", DeprecationWarning)  # NumPy's BLAS has threads, and this forks.
X, y = support.smooth(2200)
model = gprelm.GPRELMRegressor(hidden=30, layer="random", sigma=0.1, threads=8, device="cpu")
# The close steps span one thread's stack, so that in some it only just fits.
for spare in [(24 << 20) + (step << 15) for step in range(260)] + [1 << 30]:
    if os.fork() == 0:
        signal.alarm(30)
        limit = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + spare
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
        try:
            model.fit(X, y)
        except MemoryError:
            os._exit(7)
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]))
"""


def test_a_fit_ends_or_raises_memory_error():
    assert set(python(SWEEP).split()) == {"0", "7"}
