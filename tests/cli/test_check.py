import json
from pathlib import Path

import pytest

from dasuite.report import published
from support import TWO_FILES, invoke, refusal, write


def edited(change, source="r.json"):
    document = json.loads(Path(source).read_text())
    change(document)
    return write("edited.json", json.dumps(document))


@pytest.fixture
def results(pair):
    config = write("c.yaml", TWO_FILES + "methods: [nn, jda]")
    return write("r.json", invoke("sweep", config, "--out", "out", "--format", "json").stdout)


@pytest.fixture
def as_published(results):
    """Made-up records that carry the SURF checksums and the quoted figures of 1-NN."""
    names = {
        name[0].upper(): (name, checksum) for checksum, name in published.SURF_CHECKSUMS.items()
    }

    def change(document):
        template, document["results"] = document["results"][0], []
        for cell, accuracy in published.published_rows()[0].cells.items():
            source, target = (names[letter] for letter in cell.split("-"))
            fields = {"source": source[0], "target": target[0], "checksums": dict([source, target])}
            document["results"].append(template | fields | {"accuracy": accuracy})
        document["planned"] = {"nn": [f"{r['source']}->{r['target']}" for r in document["results"]]}

    return Path(edited(change)).rename("nn.json")


def test_equal_results_pass(results):
    assert invoke("check", "out", "--against", results).stdout == "4 compared, 0 different\n"


def test_a_difference_is_listed_unless_it_is_tolerated(results):
    other = edited(lambda d: d["results"][3].update(accuracy=d["results"][3]["accuracy"] - 0.5))
    assert "jda t->s" in invoke("check", other, "--against", results, status=3).stdout
    invoke("check", other, "--against", results, "--tolerance", 0.5)


def test_a_missing_or_failed_run_is_a_difference(results):
    assert (
        "missing"
        in invoke(
            "check", edited(lambda d: d["results"].pop()), "--against", results, status=3
        ).stdout
    )
    failed = edited(lambda d: d["results"][0].update(status="failed", accuracy=None, error="why"))
    assert "failed (why)" in invoke("check", failed, "--against", results, status=3).stdout


def test_nothing_to_compare_is_an_error(results):
    assert "nothing to compare" in refusal("check", results, "--against", "published")
    elsewhere = edited(lambda d: [each.update(target="other") for each in d["results"]])
    assert "nothing to compare" in refusal("check", elsewhere, "--against", results)
    assert "holds no results" in refusal(
        "check", edited(lambda d: d["results"].clear()), "--against", results
    )


@pytest.mark.parametrize(
    ("change", "status", "said"),
    [
        (lambda d: None, 0, "12 compared, 0 different"),
        (
            lambda d: d["results"][0].update(accuracy=23.72),
            3,
            "nn C->A: 23.72 against 23.70 (quoted",
        ),
        (lambda d: d["results"].pop(), 3, "nn D->W: missing"),
        (lambda d: (d["results"].pop(), d.pop("planned")), 3, "nn D->W: missing"),
        (lambda d: (d["results"].pop(), d["planned"]["nn"].pop()), 0, "11 compared"),
        (lambda d: d["planned"].update(jda=["caltech->amazon"]), 3, "jda: planned"),
        (lambda d: [each["protocol"].update(shots=3) for each in d["results"]], 2, "nothing"),
    ],
)
def test_against_published(as_published, change, status, said):
    assert (
        said
        in invoke(
            "check", edited(change, as_published), "--against", "published", status=status
        ).output
    )


def test_each_published_row_agrees_with_its_own_mean():
    for row in published.published_rows():
        assert sum(row.cells.values()) / 12 == pytest.approx(row.mean, abs=0.006)
