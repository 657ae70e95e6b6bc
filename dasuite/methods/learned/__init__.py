"""Methods that learn new features."""

METHODS = {"tpn": "TPN", "aelm": "AELM", "pa": "PA"}
