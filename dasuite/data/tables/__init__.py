"""From a user's tables to features and labels, by the rules that docs/own-data.md states.

`fit.fit_schema` applies the rules, and gives a `Schema` or questions. `headings`, `questions` and
`schema` serve matrices too, so they do not import pandas.
"""
