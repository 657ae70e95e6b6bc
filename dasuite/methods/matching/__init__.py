"""Methods that match the domains' distributions by their maximum mean discrepancy."""

METHODS = {
    "tca": "TCA",
    "jda": "JDA",
    "bda": "BDA",
    "tjm": "TJM",
    "jgsa": "JGSA",
    "artl": "ARTL",
    "meda": "MEDA",
    "dice": "DICE",
    "agecs": "AGECS",
}
