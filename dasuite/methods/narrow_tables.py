"""Keeping the rows' lengths for the methods that scale each row to unit length.

Among hundreds of features, a row's direction tells its class and its length is mostly noise. In a
table of a few columns the length is signal: of five classes along a line, only two directions are
left. So these methods first map such a table onto a sphere of one more dimension, where every row
has unit length already and nothing is lost.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import wraps
from typing import TypeVar, cast

import numpy as np

from dasuite.arrays import Matrix
from dasuite.fitted import Chain, Map
from dasuite.methods.contract import Method, Model, Task
from dasuite.models.classifiers import Classifier, Embedded
from dasuite.models.scaling import Standardised
from dasuite.numerics.rows import class_means, squared_lengths

NARROW_BELOW = 100  # columns

AnyMethod = TypeVar("AnyMethod", bound=Method)
Fit = Callable[[AnyMethod, Task], Iterator[Model]]


class OntoSphere(Map, tag="OntoSphere"):
    """The inverse stereographic projection [2z, 1 - |z|^2] / (1 + |z|^2) of z = x / radius.

    The origin goes to one pole and far rows towards the other. A row of length `radius` goes to
    the equator, where it is the unit row that it would have been anyway.
    """

    radius: float

    def __call__(self, rows: Matrix) -> Matrix:
        z = rows / self.radius
        squares = squared_lengths(z)[:, None]
        return np.hstack([2 * z, 1 - squares]) / (1 + squares)


def keeping_lengths(fit: Fit[AnyMethod], centred: bool = False) -> Fit[AnyMethod]:
    """Decorate a `fit` that takes unit rows, so that it sees narrow tables on the sphere.

    This applies only after `joint`, the default for users' files, which centres the rows. Under any
    other preprocessing the method is as its paper has it.

    The mapped rows can all lie to one side of the sphere. For a learner that has no intercept,
    `centred` then subtracts the mean of the source's class means.
    """

    @wraps(fit)
    def fit_on_sphere(method: AnyMethod, task: Task) -> Iterator[Model]:
        widths = {task.source.shape[1], task.target.shape[1]}
        if "joint" not in task.preprocessing or min(widths) >= NARROW_BELOW:
            yield from fit(method, task)
            return
        if len(widths) == 1:
            for_source = for_target = _sphere_for(task.labelled, task.target)
        else:
            for_source, for_target = _sphere_for(task.source), _sphere_for(task.shots, task.target)
        if centred:
            means = class_means(for_source(task.source), task.source_labels, task.classes)
            centre = Standardised(means.mean(axis=0))
            for_source, for_target = Chain((for_source, centre)), Chain((for_target, centre))
        mapped = replace(
            task,
            source=for_source(task.source),
            target=for_target(task.target),
            shots=for_target(task.shots),
        )
        for model in fit(method, mapped):
            yield replace(
                model,
                predict=Embedded(for_target, cast(Classifier, model.predict)),
                embed=Chain((for_target, cast(Map, model.embed))) if model.embed else None,
            )

    return fit_on_sphere


def _sphere_for(*parts: Matrix) -> Map:
    """The sphere whose radius is the rows' root mean squared length. Wide rows are left alone."""
    if parts[0].shape[1] >= NARROW_BELOW:
        return Chain()
    mean_square = sum(squared_lengths(part).sum() for part in parts) / sum(map(len, parts))
    return OntoSphere(float(np.sqrt(mean_square)) or 1.0)
