from profile_page import page


def test_the_page_is_current(qverify, root):
    assert (root / "docs/disagreements.md").read_text() == page(qverify), "run ./dev docs"
