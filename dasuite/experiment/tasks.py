"""Loading a task's domains together, and finding the benchmark that they belong to."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from dasuite.data.benchmarks import ClassSplit, NamedDomain, class_splits_of
from dasuite.data.class_names import NO_NAMES, ClassNames
from dasuite.data.domain import Domain
from dasuite.data.labels import encode
from dasuite.data.named import identify
from dasuite.data.sources import LoadOptions, as_images, load_domains
from dasuite.errors import some
from dasuite.experiment.config.task_list import DeclaredBenchmark, ListedTask, task_name

IMAGE_STEPS = ("l2",)
FOLDER_IMAGE_SHAPE = (32, 32, 3)

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class LoadedTask:
    domains: tuple[Domain, ...]  # each source, and then the target
    files: Mapping[str, Path]  # by the domain's checksum, for those that the user gave as paths
    benchmark: str
    listed_under: str  # the benchmark that the user named, or else the one that it is in
    known_as: Mapping[str, NamedDomain]
    preprocess: tuple[str, ...] | None  # None where the features are of no known kind
    settings: Mapping[str, Mapping[str, Any]]  # by method
    image_shape: tuple[int, ...] | None  # if its rows are pixels
    class_splits: Mapping[str, ClassSplit]
    class_names: ClassNames


def load_tasks(
    benchmark: DeclaredBenchmark, listed: Sequence[ListedTask], loading: LoadOptions, pixels: bool
) -> list[LoadedTask]:
    """`pixels` is for methods that take the images themselves, and not a backbone's features."""
    if pixels:
        loading = _as_pixels(listed, loading)
    listed = [with_images(task, loading) for task in listed]
    if images := dict.fromkeys(each for task in listed for each in task if each.holds_images):
        from dasuite.data.images import check_folder

        # A missing extra is reported before any download, and a bad layout before any extraction.
        _ = loading.network
        for source in images:
            check_folder(source.image_folder(loading))
    loaded = dict(zip(listed, map(tuple, load_domains(listed, loading)), strict=True))
    if unused := benchmark.class_names.unused({each for own in loaded.values() for each in own}):
        log.info("%s: classes names labels that no domain has: %s", benchmark.name, some(unused))
    # Among the tasks of one table, a domain with one class or no labels must not stop the rest.
    skipped = [task for task in listed if benchmark.is_one_table and not _can_run(loaded[task])]
    if 0 < len(skipped) < len(listed):
        why = "whose source has under two classes, or none of the target's"
        log.info("skipped %d task(s) %s: %s", len(skipped), why, some([*map(task_name, skipped)]))
        listed = [task for task in listed if task not in skipped]
    return [_recognised(task, loaded[task], benchmark, loading) for task in listed]


def _can_run(domains: Sequence[Domain]) -> bool:
    labels = [source.labels for source in domains[:-1] if source.labels is not None]
    if len(labels) < len(domains) - 1:
        return False
    _, classes, _, target = encode(labels, domains[-1].labels)
    return classes > 1 and (target is None or bool(((target >= 0) & (target < classes)).any()))


def _as_pixels(listed: Sequence[ListedTask], loading: LoadOptions) -> LoadOptions:
    """Images are resized by a backbone that has no network. Files of pixels are read as usual."""
    sources = (source for task in listed for source in task)
    if not any(s.holds_images or (s.named and s.named.benchmark.images) for s in sources):
        return loading
    shape = loading.image_shape or FOLDER_IMAGE_SHAPE
    name = f"pixels-{'x'.join(map(str, shape))}"
    return replace(loading, backbone=name, weights=None, image_shape=shape)


def with_images(task: ListedTask, loading: LoadOptions) -> ListedTask:
    """Under a backbone, or beside a folder of images, a benchmark's domain means its images."""
    has_images = loading.has_backbone or any(each.holds_images for each in task)
    return tuple(map(as_images, task)) if has_images else task


def _recognised(
    task: ListedTask, domains: tuple[Domain, ...], declared: DeclaredBenchmark, loading: LoadOptions
) -> LoadedTask:
    """Find the task's benchmark, from its domains' names or from their content."""
    known, files, names = {}, {}, []
    for source, domain in zip(task, domains, strict=True):
        if source.path:
            files[domain.checksum] = source.path
        if named := source.named or identify(domain, source.path):
            known[domain.name] = named
            # A benchmark's names are for its own labels, and not for others given with its rows.
            checksum = named.entry.checksum
            if domain.checksum == checksum or (source.named and not checksum):
                names.append(named.benchmark.classes)
    is_known = all(domain.name in known for domain in domains)
    owners = list(dict.fromkeys(named.benchmark for named in known.values())) if is_known else []
    lenders = [declared.built_in] if declared.built_in else owners  # of its defaults
    class_splits = class_splits_of(lenders[0]) if len(lenders) == 1 else {}
    steps = {each.preprocess for each in lenders}
    if any(domain.backbone and not domain.texts for domain in domains):
        from dasuite.data.images import require_one_backbone

        width = domains[0].width
        require_one_backbone({each.name: each.backbone for each in domains if each.width == width})
        lenders, steps = owners, {IMAGE_STEPS}
    lender = lenders[0] if len(lenders) == 1 else None
    class_names = declared.class_names
    if class_names is NO_NAMES and names and all(each == names[0] for each in names):
        class_names = ClassNames.declared(names[0])
    own_name = "" if declared.built_in else declared.name
    name = own_name or "+".join(each.name for each in owners)
    return LoadedTask(
        domains,
        files,
        benchmark=name,
        listed_under=declared.name or name,
        known_as=known,
        preprocess=steps.pop() if len(steps) == 1 else _steps_beside_standardised(domains, known),
        settings=lender.settings if lender else {},
        image_shape=loading.image_shape or (lender.image_shape if lender else None),
        class_splits=class_splits,
        class_names=class_names,
    )


def _steps_beside_standardised(
    domains: Sequence[Domain], known: Mapping[str, NamedDomain]
) -> tuple[str, ...] | None:
    """A benchmark's domain beside a standardised file goes through its benchmark's steps."""
    raw = [known.get(domain.name) for domain in domains if not domain.is_standardised]
    steps = {named.benchmark.preprocess if named else () for named in raw}
    is_mixed = len(raw) < len(domains)
    return steps.pop() if is_mixed and len(steps) == 1 and "zscore" in min(steps) else None
