from base64 import b64decode
from html.parser import HTMLParser
from xml.etree import ElementTree

from made_up import record, row, saved
from support import invoke

AWKWARD = """<script>x</script> & "a" onload='b' </td> $c$"""


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        if text.strip():
            self.texts.append(text.strip())

    def all(self, name):
        return [attributes for tag, attributes in self.tags if tag == name]


def page(records, *options):
    return Page(invoke("report", saved(records), "--format", "html", *options).stdout)


def test_a_page_has_the_tables_and_the_figures_and_needs_no_other_file():
    found = page(row("A", [10, 20]) + row("B", [30, 5]))
    at = found.texts.index("B")
    assert found.texts[at : at + 5] == ["B", "30.00", "5.00", "17.50", "A"]
    assert (len(found.all("table")), len(found.all("strong"))) == (2, 3)
    assert not found.all("script") and not found.all("link")
    addresses = [
        v for _, own in found.tags for k, v in own.items() if k in ("src", "srcset", "href")
    ]
    widths = []
    for address in addresses:
        kind, _, content = address.partition(",")
        assert kind == "data:image/svg+xml;base64"
        widths.append(ElementTree.fromstring(b64decode(content)).get("width"))
    # The heat map and the ranks are each drawn for a narrow screen and for a wide one.
    assert widths == ["244.8pt", "504pt"] * 2


def test_users_text_stays_text():
    plain, awkward = (
        page([record(name, benchmark=name, task=f"{name}->t", traits=[name])], "--caption", name)
        for name in ("x", AWKWARD)
    )
    assert [(tag, list(own)) for tag, own in awkward.tags] == [
        (tag, list(own)) for tag, own in plain.tags
    ]
    assert AWKWARD in awkward.texts and f"{AWKWARD}->t" in awkward.texts


def test_a_page_takes_the_options_of_figures_and_may_have_none():
    runs = row("A", [10, 20]) + row("B", [30, 5])
    assert len(page(runs, "--figure", "critical-difference").all("img")) == 1
    unlabelled = page([record(accuracy=None)])
    assert unlabelled.all("table") and not unlabelled.all("img")


def test_a_run_gives_a_page_too(pair):
    found = Page(invoke("run", "nn", *pair, "--format", "html", "--figure", "confusion").stdout)
    assert "Method: nn" in found.texts and len(found.all("img")) == 1
