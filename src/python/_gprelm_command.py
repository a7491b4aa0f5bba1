"""pip's `gprelm` command, which hands over to the compiled program in the package.

It lies outside the package, because importing that takes scikit-learn's second or so.
"""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores these signals, and so would the program.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    # pip puts the two commands in one folder, which need not be on the PATH.
    decoder = Path(sys.argv[0]).resolve().with_name("gprelm-parquet")
    if decoder.exists():
        os.environ.setdefault("GPRELM_PARQUET", str(decoder))
    os.execv(Path(__file__).parent / "gprelm" / "bin" / "gprelm", sys.argv)
