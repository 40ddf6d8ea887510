"""JUnit XML, as pytest, Jest, Maven and many others write it. Each test is an example."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

from occamkit.errors import TableError, counted, quoted
from occamkit.notes import Mend, Note
from occamkit.reading.exports.runs import Case, Run
from occamkit.reading.formats.source import Source
from occamkit.reading.logs.records import as_number

_START = re.compile(r"<(?:[?!](?s:.*?)<)?testsuites?[\s>/]")
_FIRST_RUN_FAILED = {"failure", "flakyFailure", "rerunFailure"}
_NO_RESULT = {"error", "flakyError", "rerunError", "skipped"}
_RERUNS = {"flakyFailure", "flakyError"}


class _WithoutEntities(TreeBuilder):
    """Entities, which could expand without limit, can only be declared in a document type."""

    def doctype(self, *_: object) -> None:
        raise ParseError("it declares a document type, which no report of tests needs")


def read(source: Source) -> Run | None:
    if not source.head_text.startswith("<") or not _START.match(source.head_text):
        return None
    name = source.name
    found: dict[str, list[Case]] = {}
    rerun: set[str] = set()
    notes: list[Note] = []
    lacks = 0
    for suite in _parsed(source).iter():
        if suite.tag not in ("testsuite", "testsuites"):
            continue
        tests = suite.findall("testcase")
        own = [_case(test, suite, name) for test in tests]
        for case in own:
            found.setdefault(case.id, []).append(case)
        rerun |= _rerun(suite, tests, [case.id for case in own])
        # The counts of an outer suite include the inner ones, and those of pytest its subtests.
        if suite.find("testsuite") is None and suite.get("name") != "pytest":
            lacks += max(_count(suite, "tests") - len(tests), 0)
            notes += _unshown_failures(suite, name)
    cases = [_worst(each, id in rerun) for id, each in found.items()]
    if rerun:
        said = f"In {name}, {counted(len(rerun), 'test')} did not pass at first, and ran again."
        notes.append(Mend("log-tests-rerun", f"{said} Only the first run counts."))
    if namesakes := sum(len(each) > 1 and id not in rerun for id, each in found.items()):
        said = f"In {name}, several tests share a name, in {counted(namesakes, 'case')}."
        notes.append(Mend("log-tests-merged", f"{said} They are one row, which all must pass."))
    return Run(name, cases, verdict="passed", lacks=lacks, notes=notes)


def copies_by_testng(reports: Sequence[Source]) -> set[Source]:
    """Under Maven, TestNG writes the same run again, in folders beside Maven's own report."""
    folders = {report.path.parent for report in reports}
    of_testng = {folder for folder in folders if (folder / "testng-results.xml").is_file()}
    return {
        report
        for report in reports
        if report.path.parent.parent in of_testng and report.path.parent not in of_testng
    }


def _rerun(suite: Element, tests: Sequence[Element], ids: Sequence[str]) -> set[str]:
    """Maven marks the tests that ran again. pytest repeats them, as if each run had passed."""
    pairs = zip(ids, tests, strict=True)
    marked = {id for id, test in pairs if any(child.tag in _RERUNS for child in test)}
    if suite.get("name") == "pytest" or 0 < _count(suite, "tests") < len(tests):
        return marked | {id for id, count in Counter(ids).items() if count > 1}
    return marked


def _parsed(source: Source) -> Element:
    parser = XMLParser(target=_WithoutEntities())
    try:
        parser.feed("".join(source.text()).lstrip())
        root: Element = parser.close()
    except ParseError as error:
        raise TableError(f"{source.name} is no usable XML: {error}.") from None
    return root


def _count(suite: Element, key: str) -> int:
    text = suite.get(key, "")
    return int(text) if re.fullmatch("[0-9]{1,9}", text) else 0


def _case(test: Element, suite: Element, file: str) -> Case:
    own, owner = test.get("name", ""), test.get("classname") or suite.get("name", "")
    if not own:
        raise TableError(f"{file}: a test in {quoted(owner)} has no name.")
    values: dict[str, float | None] = {"passed": _mark(test)}
    for each in test.findall("properties/property"):
        with suppress(ValueError):
            values.setdefault(each.get("name", ""), as_number(float(each.get("value", ""))))
    id = f"{owner}::{own}" if owner else own
    return Case(
        id,
        values,
        f"{file}, test {quoted(own)}",
        {"classname": owner, "suite": suite.get("name", "")},
    )


def _mark(test: Element) -> float | None:
    tags = {child.tag for child in test}
    is_expected_failure = any(
        each.get("type") == "pytest.xfail" for each in test.findall("skipped")
    )
    status = test.get("status", "").lower()
    if tags & _FIRST_RUN_FAILED or is_expected_failure or status in ("fail", "failed"):
        return 0.0
    return None if tags & _NO_RESULT or status in ("notrun", "disabled", "skipped") else 1.0


def _worst(cases: Sequence[Case], was_rerun: bool) -> Case:
    """One case for the tests of one name. The scores of a later run are not the first run's."""
    if was_rerun and len(cases) > 1:
        return cases[0]._replace(values={"passed": 0.0})
    for mark in 0.0, None:
        for case in cases:
            if case.values["passed"] == mark:
                return case
    return cases[0]


def _unshown_failures(suite: Element, file: str) -> Iterator[Note]:
    """A suite that could not start has no tests, which would leave only those that ran."""
    counts = _count(suite, "failures") + _count(suite, "errors")
    shown = len(suite.findall("testcase/failure")) + len(suite.findall("testcase/error"))
    if counts > shown:
        yield Note(
            "log-score-differs",
            f"In {file}, the suite {quoted(suite.get('name', ''))} counts {counts:,} failures "
            f"and errors, but its tests show {shown:,}. Some may not have run. Run them again.",
            serious=True,
        )
