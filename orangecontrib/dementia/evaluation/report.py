"""One report for the study, written from the actual wiring and settings."""

from collections.abc import Iterator, Sequence
from html import escape
from importlib.metadata import version

import numpy as np

from orangecontrib.dementia.cohort.provenance import provenance
from orangecontrib.dementia.errors import counted, listing
from orangecontrib.dementia.evaluation import exports, layout
from orangecontrib.dementia.evaluation.demographics import cohort_summary
from orangecontrib.dementia.evaluation.grid import Place
from orangecontrib.dementia.evaluation.methods_text import methods_text
from orangecontrib.dementia.evaluation.metrics import TITLES
from orangecontrib.dementia.evaluation.permutation import PermutationTest
from orangecontrib.dementia.evaluation.result import Result
from orangecontrib.dementia.evaluation.sheets import Sheet
from orangecontrib.dementia.evaluation.study import Scored, Study
from orangecontrib.dementia.methods.protocol import UNLABELLED, Selector

STABLE = 0.8
MOST_STABLE = 15
PACKAGES = ("Orange3-Dementia", "Orange3", "scikit-learn", "numpy", "scipy", "numba")
_STYLE = (
    "body{font:15px/1.45 sans-serif;max-width:70em;margin:2em auto;padding:0 1em}"
    "table{border-collapse:collapse;margin:.8em 0;border-color:#bbb}th{background:#eee}"
)


def report(result: Result, permutation: PermutationTest | None = None, name_subjects: bool = False) -> str:
    """A page of HTML. It holds no subject ID unless `name_subjects`, and never a path."""
    return page("Study report", report_body(result, permutation, name_subjects))


def page(title: str, body: str) -> str:
    head = f'<meta charset="utf-8"><title>{escape(title)}</title><style>{_STYLE}</style>'
    body = f"<body><h1>{escape(title)}</h1>\n{body}\n</body>"
    return f'<!DOCTYPE html>\n<html lang="en"><head>{head}</head>\n{body}</html>\n'


def report_body(result: Result, permutation: PermutationTest | None = None, name_subjects: bool = False) -> str:
    study = result.study
    paragraph, references = methods_text(study, permutation)
    cohorts = [("Cohort", study.cohort), *([("Test Data", study.test)] if study.test else [])]
    parts = [_text("All data in this report are simulated.")] * study.simulated
    parts += [_heading("Who was included"), *(_text(_inclusion(name, each, study.classes)) for name, each in cohorts)]
    parts += map(_text, study.exclusions if name_subjects else ())
    for name, each in cohorts:
        if len(each.table):
            summary = cohort_summary(each.table)
            parts += [_heading(f"Table I: {name}"), Sheet([summary.header], summary.rows, summary.footnote).html()]
    parts += [_heading("Accuracy"), *_accuracy(result, permutation, name_subjects)]
    parts += [_heading("Stable features"), *_stable_features(result)]
    parts += [_heading("Methods"), _text(paragraph)]
    parts += ["<ol>", *(f"<li>{escape(reference)}</li>" for reference in references), "</ol>"]
    versions = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    parts += [_heading("Versions and seed"), _text(f"{versions}. Seed {study.design.seed}.")]
    return "\n".join(parts)


def _heading(text: str) -> str:
    return f"<h2>{escape(text)}</h2>"


def _text(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def _inclusion(name: str, scored: Scored, classes: Sequence[str]) -> str:
    groups = [f"{each}: {np.count_nonzero(scored.y == label)}" for label, each in enumerate(classes)]
    if unlabelled := np.count_nonzero(scored.y == UNLABELLED):
        groups.append(f"no diagnosis: {unlabelled}")
    reasons = [f"{reason} ({count})" for reason, count in (*provenance(scored.table).left_out, *scored.left_out)]
    return (
        f"{name}: {counted(len(scored.y), 'scan')} of {counted(len(set(scored.persons)), 'person', 'people')} "
        f"({'; '.join(groups)}). " + (f"Scans left out: {'; '.join(reasons)}." if reasons else "")
    ).strip()


def _accuracy(result: Result, permutation: PermutationTest | None, name_subjects: bool) -> Iterator[str]:
    study = result.study
    metrics = [
        name
        for name in TITLES
        if any(name in cell.measures and any(cell.measures[name]) for cell in result.cells.values())
    ]
    yield _text(
        f"{layout.caption(study)} In brackets, 95% intervals. 'Majority' is the accuracy of always naming the largest "
        "class." + (f" Predictive values are at a prevalence of {result.prevalence:.1%}." if result.prevalence else "")
    )
    yield from (sheet.html() for sheet in layout.sheets(result, [layout.FEATURES, *metrics]))
    lines = [result.verdict(problem.name) for problem in study.problems] + study.cautions + study.notes
    if permutation:
        lines.append(f"Permutation test. {permutation.text()}")
    if errors := result.errors():  # Their text may name subjects.
        lines += map(str, errors) if name_subjects else ["Some cells could not be scored; the Accuracy Table says why."]
    yield from map(_text, filter(None, lines))


def _stable_features(result: Result) -> Iterator[str]:
    study, lines = result.study, []
    for number in _selecting_rows(study):
        for problem in study.problems:
            cell = result.cells.get(Place(number, problem.name))
            if cell and not cell.error and len(problem.classes) == 2:
                scores = exports.stability(study, cell)
                shares, names = scores.X[:, 0], scores.metas[:, 0]
                stable = [
                    f"{names[j]} ({shares[j]:.0%})" for j in np.argsort(-shares, kind="stable") if shares[j] >= STABLE
                ]
                lines.append([str(number + 1), problem.name, str(len(stable)), listing(stable, MOST_STABLE)])
    caption = f"Features that {STABLE:.0%} or more of the folds kept, with that share."
    headers = [["Row", "Problem", "Number", "Features"]]
    yield Sheet(headers, lines, caption).html() if lines else _text("No row chooses its features by the diagnosis.")


def _selecting_rows(study: Study) -> list[int]:
    return [
        number
        for number, row in enumerate(study.rows)
        if any(isinstance(step, Selector) and step.supervised for step in row.setup.recipe.steps)
    ]
