import re

from tests.support.server import ROOT


def examples_in(page):
    """Each Python example, compiled."""
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)
    return [compile(block, page, "exec") for block in blocks]
