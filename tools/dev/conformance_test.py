import pytest
from conformance import page


def without_targets(text):
    """Those are the CPU's own."""
    return [line for line in text.splitlines() if not line.startswith("Each of `highway")]


@pytest.mark.long
def test_the_published_report_has_the_figures_of_every_proof(qverify, root):
    published = (root / "reports/published/conformance.md").read_text()
    fresh = page(qverify, quick=True)
    assert without_targets(published) == without_targets(fresh), "run ./dev conformance"
