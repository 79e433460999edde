"""Runs the `console` blocks of the guides in order, and looks for the output that they show.

A block's "$ " lines are commands. Each other line must be in the command's output, whatever its
spacing and numbers; "..." stands for anything. A command must succeed unless it ends in "# fails".
"""

import re
import shutil
import subprocess

import pytest
from conftest import SOURCE

GUIDES = sorted(SOURCE.glob("docs/guide-*.md"))


def steps(guide):
    for block in re.findall(r"^```console\n(.*?)^```", guide.read_text(), re.M | re.S):
        for step in re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.M)[1:]:
            command, *shown = step.splitlines()
            yield command, shown


def outline(text):
    return " ".join(re.sub(r"\d[\d.]*( ?[mun]?s\b)?", "0", text).split())


@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.stem)
def test_a_guide_does_what_it_says(gemmbench, guide):
    shutil.copytree(SOURCE / "examples", gemmbench.folder / "examples")
    path = f"{gemmbench.path.parent}:{gemmbench.environment['PATH']}"
    assert list(steps(guide))
    for command, shown in steps(guide):
        done = subprocess.run(
            ["bash", "-c", command],
            cwd=gemmbench.folder,
            env=gemmbench.environment | {"PATH": path},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == command.endswith("# fails"), f"{command}\n{done.stdout}"
        for piece in "...".join(shown).split("..."):
            assert outline(piece) in outline(done.stdout), f"{command}\n{done.stdout}"


def test_links_between_pages_lead_somewhere():
    pages = [SOURCE / "README.md", *SOURCE.glob("docs/*.md"), *SOURCE.glob("examples/*/*.md")]
    broken = []
    for page in pages:
        for file, anchor in re.findall(r"\]\((?!http)([^)# ]*)#?([^) ]*)\)", page.read_text()):
            target = page.parent / file if file else page
            text = target.read_text().lower() if anchor and target.exists() else ""
            headings = [re.sub(r"[^\w -]", "", each) for each in re.findall(r"(?m)^#+ (.*)", text)]
            anchors = ["", *(heading.replace(" ", "-") for heading in headings)]
            if not target.exists() or anchor not in anchors:
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []
