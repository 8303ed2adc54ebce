"""The examples of docs/python.md, to be run as they stand."""

import re

from tests.support import ROOT


def example(section, number=0):
    page = (ROOT / "docs/python.md").read_text("utf-8")
    text = page.partition(f"\n## {section}\n")[2].partition("\n## ")[0]
    return re.findall(r"```python\n(.*?)```", text, re.DOTALL)[number]


def run_example(section, **variables):
    """Returns the variables that it leaves."""
    exec(example(section), variables)
    return variables
