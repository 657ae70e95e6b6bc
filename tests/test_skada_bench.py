import runpy

import numpy as np
import pytest
from click.testing import CliRunner

from support import ROOT, blobs


def test_the_script_puts_our_svm_near_the_quoted_one():
    xs, ys, xt, yt = blobs(classes=2, rows=(40, 40), noise=0.1)
    np.savez("enlarging.npz", X=xs, y=ys)
    np.savez("tapering.npz", X=xt, y=yt)
    arguments = "--seeds 2 --splits 2 --mushrooms enlarging.npz tapering.npz --method 'RBF SVM'"
    main = runpy.run_path(str(ROOT / "scripts/skada_bench.py"))["main"]
    printed = CliRunner().invoke(main, arguments, catch_exceptions=False).stdout
    _, _, quoted, _, ours = (line.strip("| ").split("|") for line in printed.splitlines())
    assert quoted[0].startswith("Quoted") and float(ours[-1]) > 90
    assert np.array(ours[1:5], float) == pytest.approx(np.array(quoted[1:5], float), abs=5)
