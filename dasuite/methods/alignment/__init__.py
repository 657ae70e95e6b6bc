"""Methods that align the domains' subspaces, moments or samples."""

METHODS = {"gfk": "GFK", "sa": "SA", "coral": "CORAL", "easytl": "EasyTL", "ot": "OT"}
