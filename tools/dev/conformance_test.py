from conformance import arithmetics, heading


def test_the_report_has_every_arithmetic(qverify, root):
    lines = (root / "reports/published/conformance.md").read_text().splitlines()
    headings = [heading(arithmetic) for arithmetic in arithmetics(qverify)]
    assert [line for line in lines if line.startswith("###")] == headings, "run ./dev conformance"
