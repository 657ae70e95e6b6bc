import pytest

from dasuite.errors import nearest
from dasuite.methods.registry import BUILT_IN
from support import refusal


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("jad", "jda"),
        ("JDAA", "jda"),
        ("corral", "coral"),
        ("logistik", "logistic"),
        ("easy", "easytl"),
        *((other, None) for other in ("xgboost", "catboost", "resnet", "kmm", "foo", "s", "")),
    ],
)
def test_only_a_close_name_is_suggested(typed, meant):
    assert nearest(typed, BUILT_IN) == meant


def test_the_suggestion_is_the_closest_and_keeps_its_capitals():
    assert nearest("temperatur", ["Temperatures", "Temperature"]) == "Temperature"


def test_a_method_that_is_not_here_gets_the_list_and_no_guess():
    line = refusal("run", "xgboost")
    assert "did you mean" not in line and "known: nn, svm" in line
