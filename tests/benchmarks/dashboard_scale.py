#!/usr/bin/env python3
"""Times writing a history's dashboard, opening it in Chromium, and using it.

`history_scale.py --keep DIR` makes a long history.
"""

import argparse
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

# Milliseconds since navigation began, once the next frame has been painted.
PAINTED = """new Promise(done =>
  requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"""
STEPS = {
    "go to the trends": "document.querySelectorAll('nav button')[2].click()",
    "go to the roofline": "document.querySelectorAll('nav button')[3].click()",
    "search": "scrollTo(0, 0); location.hash = 'q=1'",
    "open a case": "document.querySelector('.cell').click()",
}
TIMED = f"""async step => {{
  const start = performance.now();
  await step();
  await {PAINTED};
  return await {PAINTED} - start;
}}"""


def visit(browser: Browser, file: Path) -> dict[str, float]:
    """Seconds for each step, in a new tab with nothing cached."""
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(file.as_uri())
        times = {"open": page.evaluate(PAINTED) / 1000}
        for name, step in STEPS.items():
            times[name] = page.evaluate(f"({TIMED})(() => {{ {step} }})") / 1000
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("history", type=Path)
    parser.add_argument("--gemmbench", type=Path, default=Path("build/release/bin/gemmbench"))
    parser.add_argument("--visits", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        file = Path(folder) / "dashboard.html"
        start = time.perf_counter()
        command = [arguments.gemmbench, "dashboard", arguments.history, "--output", file]
        subprocess.run(command, check=True, capture_output=True)
        print(
            f"{f'write {file.stat().st_size / 1e6:.1f} MB':<24}{time.perf_counter() - start:6.2f} s"
        )
        program = shutil.which("chromium-headless-shell")
        browser = playwright.chromium.launch(executable_path=program)
        visits = [visit(browser, file) for _ in range(arguments.visits)]
    for name in visits[0]:
        print(f"{name:<24}{statistics.median(times[name] for times in visits):6.2f} s")


if __name__ == "__main__":
    main()
