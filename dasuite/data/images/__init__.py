"""Folders of images as domains, through a pretrained network or as plain pixels.

PyTorch, timm and Pillow are imported only when a backbone or an image is not yet in the cache.
"""

from dasuite.data.images.archives import benchmark_folder, find_folder
from dasuite.data.images.backbone import DEFAULT_BACKBONE, Backbone, require_one_backbone
from dasuite.data.images.extraction import check_folder, load_folder
from dasuite.data.images.listing import is_image_file
from dasuite.data.images.lookup import backbone_of, choose_backbone

__all__ = [
    "DEFAULT_BACKBONE",
    "Backbone",
    "backbone_of",
    "benchmark_folder",
    "check_folder",
    "choose_backbone",
    "find_folder",
    "is_image_file",
    "load_folder",
    "require_one_backbone",
]
