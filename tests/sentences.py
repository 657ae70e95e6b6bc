"""Generated messages, in which some of the words tell the class."""

import numpy as np
import pandas as pd

FILES = "--src", "s.csv", "--tgt", "t.csv"
CLASSES = np.array(["bill", "bug", "post"])


def messages(seed, rows=60, first_letter="a", space=" "):
    letters = [chr(ord(first_letter) + at) for at in range(16)]
    words = ["".join(word) for word in np.random.default_rng(0).choice(letters, (40, 5))]
    rng, classes = np.random.default_rng(seed), np.arange(rows) % 3
    texts = [
        space.join(
            rng.permutation(
                [
                    *rng.choice(words[4 * x : 4 * x + 4], 4),
                    *rng.choice(words[12:], rng.integers(2, 7)),
                ]
            )
        )
        for x in classes
    ]
    return pd.DataFrame({"text": texts, "label": CLASSES[classes]})


def save_messages(**columns):
    for seed, name in enumerate(("s.csv", "t.csv")):
        messages(seed).assign(**columns).to_csv(name, index=False)
