import pytest


@pytest.fixture
def drawn(monkeypatch):
    """The figures that commands draw, which are not rendered."""
    from matplotlib.figure import Figure

    figures = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: figures.append(figure))
    return figures
