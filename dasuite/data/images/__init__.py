"""Folders of images as domains, through a pretrained network.

PyTorch and timm are imported only to meet a new backbone or a new image.
"""

from dasuite.data.images.archives import benchmark_folder, find_folder
from dasuite.data.images.backbone import DEFAULT_BACKBONE, Backbone
from dasuite.data.images.choice import backbone_of, choose_backbone
from dasuite.data.images.extraction import check_folder, load_folder

__all__ = [
    "DEFAULT_BACKBONE",
    "Backbone",
    "backbone_of",
    "benchmark_folder",
    "check_folder",
    "choose_backbone",
    "find_folder",
    "load_folder",
]
