"""Opens reports in headless Chromium, in light and dark, checks them, and saves screenshots.

Usage: browser.py QVERIFY FOLDER REPORT...
"""

import html
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

WINDOW = "1130,1500"
SCHEMES = {"dark": 0, "light": 1}
OFFLINE = "--disable-background-networking --disable-component-update --disable-sync --disable-quic"

# A report allows no script, so this goes into a copy.
PROBE = """<script>
addEventListener("load", () => {
  const spills = (text) => {
    const own = text.getBoundingClientRect(), frame = text.ownerSVGElement.getBoundingClientRect();
    return own.left < frame.left - 1 || own.right > frame.right + 1;
  };
  document.title = JSON.stringify({
    paper: getComputedStyle(document.body).backgroundColor,
    tooWide: document.documentElement.scrollWidth > innerWidth,
    fetched: performance.getEntriesByType("resource").map((entry) => entry.name),
    cutOff: [...document.querySelectorAll("svg text")].filter(spills).map((t) => t.textContent),
  });
});
</script>"""


def chromium(page: Path, scheme: str, *options: str) -> str:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = ["chromium", "--headless", "--disable-gpu", "--no-first-run", *OFFLINE.split()]
        command += [f"--user-data-dir={profile}", f"--window-size={WINDOW}", "--hide-scrollbars"]
        command += [f"--blink-settings=preferredColorScheme={SCHEMES[scheme]}"]
        command += ["--no-sandbox"] if os.geteuid() == 0 else []
        command += [*options, page.as_uri()]
        return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL, timeout=120)


def observe(page: Path, scheme: str) -> dict[str, Any]:
    probed = page.with_suffix(".probed.html")
    probed.write_text(re.sub(r"<meta http-equiv[^>]*>", lambda _: PROBE, page.read_text(), count=1))
    screenshot = f"--screenshot={page.with_suffix(f'.{scheme}.png')}"
    document = chromium(probed, scheme, "--dump-dom", screenshot)
    probed.unlink()
    return dict(json.loads(html.unescape(re.findall("<title>(.*?)</title>", document)[0])))


def faults_of(page: Path) -> list[str]:
    dark, light = (observe(page, scheme) for scheme in SCHEMES)
    faults = [f"{key}: {light[key]}" for key in ("tooWide", "fetched", "cutOff") if light[key]]
    return faults + (["dark looks like light"] if dark["paper"] == light["paper"] else [])


def main() -> int:
    qverify, folder, *reports = (Path(word).resolve() for word in sys.argv[1:])
    folder.mkdir(parents=True, exist_ok=True)
    faults = []
    for report in reports:
        page = folder / f"{report.stem}.html"
        command = [qverify, "report", report, "--html", page]
        subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, check=True)
        faults += [f"{page.name}: {fault}" for fault in faults_of(page)]
    print("\n".join(faults) or f"{len(reports)} reports show whole; screenshots are in {folder}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
