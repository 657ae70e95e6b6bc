"""Tables as text, Markdown, LaTeX, HTML, CSV and JSON. Users' text stays text in each."""
