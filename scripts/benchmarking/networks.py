"""The networks that skada has too."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import dasuite
from benchmarking.bench import Bench, Line
from benchmarking.inputs import office31_pair
from benchmarking.peers import compared, standardised
from dasuite.methods.networks.cdan import LARGEST_EXACT_PRODUCT, RANDOM_COLUMNS
from dasuite.methods.networks.mcc import MCC

STEPS = 600  # about as many as a network takes by default
DEFAULTS = MCC()


def networks(bench: Bench) -> Iterator[Line]:
    """Fit and predict in this process, against skada with the same layers, batches and steps."""
    for task, pair in [("SURF C->A", ("caltech", "amazon")), office31_pair(bench)]:
        xs, ys, xt, yt = standardised(pair)
        steps = max(len(xs), len(xt)) // DEFAULTS.batch  # skada's epoch is one pass
        epochs = round(STEPS / steps)
        for name in bench.methods(["dann", "cdan", "mcc"]):
            settings = {"preprocess": "none", "epochs": epochs, "steps": steps}
            ours = partial(dasuite.run, name, xs, ys, xt, **settings)
            theirs = partial(_by_skada, name, xs, ys, xt, epochs)
            yield {"Task": task, "Method": name} | compared(ours, theirs, yt)


def _by_skada(name: str, xs: Any, ys: Any, xt: Any, epochs: int) -> Any:
    import torch
    from skada import deep
    from skada.deep.modules import DomainClassifier
    from torch import nn

    torch.manual_seed(0)
    classes, codes = np.unique(ys, return_inverse=True)
    hidden = DEFAULTS.hidden

    class Network(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.hidden = nn.Sequential(
                nn.Linear(xs.shape[1], hidden, bias=False),
                nn.BatchNorm1d(hidden),
                nn.ReLU(),
                nn.Dropout(DEFAULTS.dropout),
            )
            self.head = nn.Linear(hidden, len(classes))

        def forward(self, inputs: Any, sample_weight: Any = None) -> Any:
            return self.head(self.hidden(inputs))

    def discriminator(width: int) -> Any:
        made = DomainClassifier(width)
        layers = nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, 1), nn.Sigmoid()
        made.classifier = nn.Sequential(*layers)
        return made

    if name == "mcc":
        own = {"T": DEFAULTS.temperature, "reg": DEFAULTS.weight}
    elif name == "dann":
        own = {"domain_classifier": discriminator(hidden)}
    else:
        product = hidden * len(classes)
        width = product if product <= LARGEST_EXACT_PRODUCT else RANDOM_COLUMNS
        own = {"domain_classifier": discriminator(width), "max_features": width}
    model = getattr(deep, name.upper())(
        Network(),
        "hidden",
        base_criterion=nn.CrossEntropyLoss(label_smoothing=DEFAULTS.smoothing),
        batch_size=DEFAULTS.batch,
        max_epochs=epochs,
        optimizer=torch.optim.Adam,
        lr=DEFAULTS.rate,
        train_split=None,
        verbose=0,
        **own,
    )
    rows = np.vstack([xs, xt], dtype=np.float32)
    domains = np.repeat([1, -1], [len(xs), len(xt)])
    model.fit(rows, np.r_[codes, np.full(len(xt), -1)], sample_domain=domains)
    return classes[model.predict(rows[len(xs) :], sample_domain=domains[len(xs) :])]
