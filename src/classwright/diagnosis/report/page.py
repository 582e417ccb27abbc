"""The facts as HTML. Everything that a template prints is escaped, so that users' text stays text."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from classwright import wording
from classwright.diagnosis.facts import Facts, Training
from classwright.diagnosis.report import charts, drawing, tables
from classwright.diagnosis.verdict import rare_class, verdict


def page(facts: Facts) -> str:
    """A whole file, which needs nothing else to be shown."""
    return _templates().get_template("page.html").render(facts=facts, body=Markup(fragment(facts)))


def fragment(facts: Facts) -> str:
    """One element for a notebook's page; its styles reach nothing outside it."""
    template = _templates().get_template(
        "training.html" if isinstance(facts, Training) else "evaluation.html"
    )
    target = facts.schema.target
    return template.render(facts=facts, results=facts.results, target=target, classes=target.names)


def _visible(value: object) -> object:
    return wording.printable(value) if type(value) is str else value


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        percent=wording.percent, counted=wording.counted, short=wording.shortened, whole="{:,.0f}".format
    )
    environment.globals.update(
        wording=wording,
        charts=charts,
        tables=tables,
        draw=drawing.draw,
        verdict=verdict,
        rare_class=rare_class,
        zip=zip,
    )
    return environment
