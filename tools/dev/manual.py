"""Rewrites the generated parts of docs/: manual.py QVERIFY

Those are two whole pages, and in three others the lines between the marks below.
"""

import json
import re
import sys
from pathlib import Path

from client import Json, Qverify
from command_page import commands_table, options_page
from profile_page import disagreements_page, table

DOCS = Path(__file__).parents[2] / "docs"
MARKED = re.compile(r"(?<=<!-- ./dev docs writes this table -->\n).*(?=<!-- end -->)", re.DOTALL)
OPTIONAL_ROLES = {"zero point", "bias", "tensor scale"}
# They can stand in for the scales of most operators, which the page says once.
UNLISTED_ROLES = {"multiplier", "shift"}


def inputs_text(roles: Json) -> str:
    return ", ".join(
        f"[`{name}`]" if role in OPTIONAL_ROLES else f"`{name}`"
        for name, role in roles.items()
        if role not in UNLISTED_ROLES
    )


def operators_table(qverify: Qverify) -> str:
    """Neighbours that are alike share a row."""
    rows: list[list[str]] = []
    for op, signature in json.loads(qverify.run("--signatures").stdout).items():
        # These follow from the case's other parts.
        defaults = signature["defaults"] | dict.fromkeys(["dtype", "qmin", "qmax", "out_layout"])
        attrs = ", ".join(
            f"`{name}`" + ("" if defaults.get(name) is None else f" = {json.dumps(defaults[name])}")
            for name in signature["attrs"]
        )
        outputs = ", ".join(f"`{name}`" for name in signature["outputs"])
        cells = [inputs_text(signature["roles"]), attrs, outputs]
        if rows and rows[-1][1:] == cells:
            rows[-1][0] += f", `{op}`"
        else:
            rows.append([f"`{op}`", *cells])
    return table(["operator", "inputs", "attributes", "outputs"], rows)


def profiles_table(qverify: Qverify) -> str:
    rows = [
        [f"`{one['name']}`", one["description"], one["version"], ", ".join(one["ops"])]
        for one in qverify.report("profiles")["profiles"]
    ]
    return table(["profile", "describes", "version", "operators"], rows)


def generated_pages(qverify: Qverify) -> dict[Path, str]:
    pages = {
        DOCS / "disagreements.md": disagreements_page(qverify),
        DOCS / "options.md": options_page(qverify),
    }
    tables = {"commands": commands_table, "operators": operators_table, "profiles": profiles_table}
    for name, make in tables.items():
        before, after = MARKED.split((DOCS / f"{name}.md").read_text())
        pages[DOCS / f"{name}.md"] = f"{before}\n{make(qverify)}\n{after}"
    return pages


if __name__ == "__main__":
    for path, text in generated_pages(Qverify(Path(sys.argv[1]))).items():
        path.write_text(text)
