"""The HTML report on two runs of a model is all that a vendor needs."""

import base64
import hashlib
import json
from html.parser import HTMLParser

import numpy as np
import pytest
from onnx_builder import OnnxGraph
from small_networks import classifier
from whole_runs import codes, dump_of, rows_of, save

MARKUP = '</td><script>alert("&amp;")</script>'


class Page(HTMLParser):
    """`text` is that of the body, with single spaces."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.pieces = [], []
        self.feed(path.read_text().partition("<body")[2].partition(">")[2])
        self.text = " ".join(" ".join(self.pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.pieces.append(data)

    def all(self, wanted):
        return [attributes for tag, attributes in self.tags if tag == wanted]


def report_and_page(qverify, model, *sides):
    report = qverify.report("model", model, *sides, "--html", "page.html", status=1)
    return report, Page(qverify.folder / "page.html")


@pytest.fixture
def network(tmp_path):
    return classifier(tmp_path / "net.tflite")


@pytest.fixture
def compared(qverify, network):
    return report_and_page(qverify, network, "--run", "litert", "--run", "xnnpack")


def download(qverify, page):
    [link] = [link for link in page.all("a") if "download" in link]
    kind, _, data = link["href"].partition(",")
    assert kind == "data:application/json;base64"
    (qverify.folder / link["download"]).write_bytes(base64.b64decode(data))
    return link["download"]


def test_the_conclusion_comes_first_and_then_what_was_run(qverify, network, compared):
    report, page = compared
    digest = hashlib.sha256(network.read_bytes()).hexdigest()
    places = [page.text.index(part) for part in [*report["conclusion"], digest, "Layers"]]
    assert places == sorted(places)
    assert places[0] < 400
    provenance = report["provenance"]
    assert provenance["sha256"] == digest
    assert provenance["qverify"] in qverify.run("--version").stdout
    for fact in provenance["qverify"], provenance["cpu"]:
        assert fact
        assert " ".join(fact.split()) in page.text


def test_the_plot_has_a_bar_for_what_differs_and_one_for_what_is_new(compared):
    report, page = compared
    assert page.all("svg")
    for row in rows_of(report).values():
        difference = row["difference"]
        for count in {difference["differing"], row.get("new_elements", 0)} - {0}:
            bar = f"{row['name']} ({row['kind']}): {count} of {difference['elements']} elements"
            assert bar in page.pieces


def test_it_has_the_steps_of_both_arithmetics(compared):
    report, page = compared
    shown = page.text.partition("The steps behind the first divergence")[2]
    workings = report["explanation"]["workings"]
    assert {working["profile"] for working in workings} == {"litert", "xnnpack"}
    for working in workings:
        assert len(working["steps"]) > 2
        assert all(step["value"] in shown for step in working["steps"])


def test_the_embedded_case_parts_the_two_profiles(qverify, compared):
    name = download(qverify, compared[1])
    case = json.loads((qverify.folder / name).read_text())
    assert case["op"] == "conv2d"
    assert np.prod(case["inputs"]["x"]["shape"]) <= 27
    other = {"litert": "xnnpack", "xnnpack": "litert"}[case["profile"]]
    qverify.report("replay", name, status=1)
    qverify.report("replay", name, "--profile", other)
    assert qverify.run("explain", name).returncode == 0


def test_the_case_of_a_fault_fails_wherever_it_is_replayed(qverify, network):
    dump = dump_of(qverify, network, "--profile", "litert")
    dump["sum"][0, 1, 2, 3] ^= 16
    del dump["flat"]
    sides = ["--run", "litert", "--dump", save(qverify, "npu.npz", dump)]
    report, page = report_and_page(qverify, network, *sides)
    assert report["cause"] == "fault"
    assert "The steps behind the first divergence" in page.text
    for profile in [], ["--profile", "xnnpack"]:
        qverify.report("replay", download(qverify, page), *profile, status=1)


def test_a_long_model_has_every_layer_and_asks_for_no_other_command(qverify):
    graph, x = OnnxGraph(), "x"
    for place in range(60):
        operands = [x, 0.125, np.uint8(128), codes(np.int8, 8, 8, seed=place), 0.01, np.int8(0)]
        x = graph.node("QLinearMatMul", [*operands, 0.25, np.uint8(128)], f"layer{place}.")
    model = graph.save(qverify.folder / "m.onnx", {"x": codes(np.uint8, 4, 8)}, [x])
    sides = ["--run", "onnxruntime", "--run", "onnxruntime-avx2"]
    _, page = report_and_page(qverify, model, *sides)
    table = page.text.rpartition("Layers")[2]
    assert all(f"layer{place}." in table for place in range(60))
    assert "--verbose" not in page.text


def test_a_name_with_markup_stays_text_and_nothing_is_fetched(qverify):
    model = classifier(qverify.folder / "<b>.tflite", stem=MARKUP)
    _, page = report_and_page(qverify, model, "--run", "litert", "--run", "xnnpack")
    assert MARKUP in page.pieces
    assert not page.all("script") + page.all("b")
    links = [one[key] for _, one in page.tags for key in ("href", "src") if key in one]
    assert all(link.startswith(("#", "data:")) for link in links)
