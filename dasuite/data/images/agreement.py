from dasuite.data.images.backbone import require_one_backbone as require_one_backbone
