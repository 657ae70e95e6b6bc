"""A user's method, which tests copy to their own folder. Files there make it misbehave."""

import os
import time
from pathlib import Path

import numpy as np

from dasuite import Method, Model


class Mine(Method):
    """Predicts one class."""

    guess: int = 0
    note_to: str = "calls"

    def fit(self, task):
        print("fitting")
        folder = Path(self.note_to)
        folder.mkdir(exist_ok=True)
        (folder / f"{self.guess}-{len(task.target)}-{os.getpid()}-{time.time_ns()}").touch()
        order = folder / f"on-{self.guess}-{len(task.target)}"
        while order.exists() and order.read_text() == "wait":
            time.sleep(0.01)
        if order.exists() and order.read_text() == "crash":
            os._exit(7)
        if order.exists() and order.read_text() == "raise":
            raise RuntimeError("told to")

        def predict(rows):
            return np.full(len(rows), self.guess)

        yield Model(predict(task.target), predict)
