import json
import os
import pty
import re
import subprocess
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
import xmlschema
from report_schema import SCHEMAS, validator

STORED = sorted((Path(__file__).parents[1] / "testdata/reports").glob("*.json"))
JUNIT = xmlschema.XMLSchema(SCHEMAS / "junit.xsd")
ALL_FORMATS = ["--junit", "r.xml", "--markdown", "r.md", "--html", "r.html"]
FAILING = ["check", "--impl", "highway@xnnpack", "--profile", "tflite", "--op", "requantize"]
HOSTILE = '</code><script>alert(1)</script>]]> "&amp; | [a](b) `c` @d \x1b[31m\x07\u202e'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def values(self, name):
        return [attributes[name] for _, attributes in self.tags if name in attributes]


def junit_counts(path):
    JUNIT.validate(path)
    suite = ElementTree.parse(path).find("testsuite")
    tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    counts = {name: len(suite.findall(f".//{tag}")) for name, tag in tags.items()}
    assert counts == {name: int(suite.get(name)) for name in tags}
    return counts


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.stem)
def test_a_stored_report_renders_in_every_format(qverify, stored):
    report = json.loads(stored.read_text())
    validator().validate(report)
    assert qverify.report("report", stored, *ALL_FORMATS) == report

    counts = junit_counts(qverify.folder / "r.xml")
    assert (counts["failures"] > 0) == (report["verdict"] == "fail")
    assert (qverify.folder / "r.md").read_text().startswith(f"## qverify {report['command']}\n")
    page = Page(qverify.folder / "r.html")
    assert not page.values("src")
    links = [link for link in page.values("href") if link != "data:,"]
    assert set(links) <= {f"#{anchor}" for anchor in page.values("id")}


def test_the_schema_can_fail():
    report = json.loads(STORED[0].read_text())
    assert not validator().is_valid(report | {"verdict": "maybe"})
    assert not validator().is_valid(report | {"novelty": 1})
    assert not validator().is_valid({"version": 1, "command": "check", "verdict": "pass"})


def test_a_saved_report_renders_as_the_live_one_did(qverify):
    def renderings(*command):
        text = qverify.run(*command, *ALL_FORMATS).stdout
        return [text, *((qverify.folder / name).read_text() for name in ALL_FORMATS[1::2])]

    live = renderings(*FAILING, "--cases", 300, "--json", "r.json")
    assert "FAIL requantize" in live[0]
    assert renderings("report", "r.json") == live


def test_a_failing_cell_leads_to_its_case_and_charts(qverify):
    report = qverify.report(*FAILING, "--cases", 300, "--html", "r.html", status=1)
    page = Page(qverify.folder / "r.html")
    assert any(link.startswith("#") for link in page.values("href"))
    assert report["counterexamples"][0]["replay"] in page.text
    assert [tag for tag, _ in page.tags].count("svg") >= 3


def test_a_run_that_checked_too_little_is_an_error_in_junit(qverify):
    options = ["--op", "quantize", "--cases", 5, "--min-cases", 50, "--junit", "r.xml"]
    qverify.report("check", "--impl", "highway", *options, status=3)
    assert junit_counts(qverify.folder / "r.xml")["errors"] == 1


def test_a_programs_words_stay_text(qverify, proxy):
    impl = proxy(f"return {{'error': {HOSTILE!r}}}")
    options = ["--profile", "tflite", "--op", "quantize", "--cases", 3, "--shrink-calls", 0]
    result = qverify.run("check", "--impl", impl, *options, *ALL_FORMATS)
    markdown = (qverify.folder / "r.md").read_text()
    page = Page(qverify.folder / "r.html")
    junit_counts(qverify.folder / "r.xml")
    xml = "".join(ElementTree.parse(qverify.folder / "r.xml").getroot().itertext())

    for text in (result.stdout, page.text, xml):
        assert "</code><script>alert(1)</script>]]>" in text
    for text in (result.stdout, page.text, xml, markdown):
        assert not set(text) & {"\x1b", "\x07", "\u202e"}
    assert "script" not in [tag for tag, _ in page.tags]
    outside_fences = re.sub(r"^(`{3,})text\n.*?^\1$", "", markdown, flags=re.M | re.S)
    assert "alert" in markdown
    assert not re.search(r"<script|[^\\]\[a|[^\\]`c|@d", outside_fences)


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_a_terminal_gets_colour_unless_no_color_is_set(qverify, no_color, coloured):
    reader, writer = pty.openpty()
    command = [qverify.program, "check", "--impl", "highway", "--op", "quantize", "--cases", "5"]
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": no_color}
    subprocess.run(command, stdout=writer, env=environment, cwd=qverify.folder, check=True)
    shown = os.read(reader, 1 << 16)
    os.close(reader)
    os.close(writer)
    assert b"quantize" in shown
    assert (b"\x1b[" in shown) == coloured


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is not a report"),
        ("[1]", "is not a report"),
        ('{"version": 2}', "version 2"),
        ('{"version": 1, "command": "check", "verdict": "pass", "results": 3}', "is not a report"),
    ],
)
def test_what_is_no_report_is_refused(qverify, text, message):
    (qverify.folder / "r.json").write_text(text)
    result = qverify.run("report", "r.json")
    assert (result.returncode, result.stdout) == (2, "")
    assert "r.json" in result.stderr
    assert message in result.stderr


def test_a_report_as_windows_saves_it(qverify):
    text = STORED[0].read_text()
    (qverify.folder / "r.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert qverify.report("report", "r.json") == json.loads(text)
    (qverify.folder / "r.json").write_text(text, encoding="utf-16")
    assert "is UTF-16" in qverify.run("report", "r.json").stderr
