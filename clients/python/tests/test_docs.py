import re
import subprocess
import sys

import pytest
from conftest import ROOT


@pytest.mark.parametrize(("page", "says"), [("docs/python.md", "Handrail "), ("clients/python/README.md", "")])
def test_the_first_example_runs(server, monkeypatch, page, says):
    monkeypatch.setenv("HANDRAIL_SERVER", server.url)
    monkeypatch.setenv("HANDRAIL_HOME", str(server.home))
    code = re.search(r"```python\n(.*?)```", (ROOT / page).read_text(), re.S)[1]
    assert says in subprocess.check_output([sys.executable, "-c", code], text=True)
