from conformance import arithmetics, heading


def test_the_published_report_has_every_arithmetic(qverify, root):
    lines = (root / "reports/published/conformance.md").read_text().splitlines()
    published = [line for line in lines if line.startswith("### ")]
    assert published == [heading(one) for one in arithmetics(qverify)], "run ./dev conformance"
