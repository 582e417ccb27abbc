import pytest

from classwright.workflow import comparing, fitting


@pytest.fixture
def designs(monkeypatch):
    """The examples, options and budget of each call of the design step, which runs as ever."""
    calls, design = [], fitting.design

    def recorded(examples, options, budget, **more):
        calls.append((examples, options, budget))
        return design(examples, options, budget, **more)

    monkeypatch.setattr(fitting, "design", recorded)
    monkeypatch.setattr(comparing, "design", recorded)
    return calls
