"""The thresholds that several rules share."""

FEWEST_ROWS = 10  # in which a pattern can be seen
FEW_VALUES = 20  # Classes and categories seldom have more.
WIDE = 64  # A table with this many features or more is taken to hold pixels, spectra or counts.
LARGEST_VALUE = 1e60  # Its fourth power, which some methods form, is still a float.
