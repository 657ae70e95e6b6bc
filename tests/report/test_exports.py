import csv
from pathlib import Path

import numpy as np

import dasuite
from support import blobs


def test_probabilities_are_written_to_six_significant_digits():
    xs, ys, xt, _ = blobs()
    result = dasuite.run("logistic", xs, ys, xt, predictions="p.csv", probabilities=True)
    lines = list(csv.DictReader(Path("p.csv").read_text().splitlines()))
    written = np.array([[line[f"p_{label}"] for label in result.classes] for line in lines])
    np.testing.assert_allclose(written.astype(float), result.probabilities, rtol=5e-6)
    assert (
        max(len(text.partition("e")[0].lstrip("0.").replace(".", "")) for text in written.flat) == 6
    )
