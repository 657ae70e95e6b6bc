"""Neural networks that are trained with PyTorch. Only `trainer` imports it."""

METHODS = {"mlp": "MLP", "dann": "DANN", "cdan": "CDAN", "mcc": "MCC", "shot": "SHOT"}
