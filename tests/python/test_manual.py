import doctest
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    "name", ["README.md", "docs/python.md", "docs/optimising.md", "docs/real-tables.md"]
)
def test_the_examples_print_what_the_page_shows(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # A blank line ends an example's output.
    text = (ROOT / name).read_text(encoding="utf-8").replace("```", "")
    examples = doctest.DocTestParser().get_doctest(text, {}, name, str(ROOT / name), 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert (failed, attempted > 3) == (0, True)
