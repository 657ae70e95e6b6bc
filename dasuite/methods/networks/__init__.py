"""Neural networks that are trained with PyTorch. Naming a method does not import it."""

METHODS = {"mlp": "MLP", "dann": "DANN", "cdan": "CDAN", "mcc": "MCC", "shot": "SHOT"}
