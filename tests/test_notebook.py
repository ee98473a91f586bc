"""docs/equations.ipynb runs with the answers in its gaps, and its checks stop wrong ones."""

import json
import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

DOCS = Path(__file__).parent.parent / "docs"
CELLS = json.loads((DOCS / "equations.ipynb").read_text("utf-8"))["cells"]
CODE = [cell for cell in CELLS if cell["cell_type"] == "code"]
(ANSWERS,) = re.findall(
    r"```python\n(.*?)```", (DOCS / "lesson-answers.md").read_text("utf-8"), re.S
)


def run(answers):
    plt.switch_backend("agg")
    names, solutions = {}, iter(answers.split("\n\n\n"))
    try:
        for cell in CODE:
            source = "".join(cell["source"])
            if "exercise" in cell["metadata"].get("tags", ()):
                gap, source = source, next(solutions)
                assert gap.splitlines()[0] == source.splitlines()[0]
            exec(compile(source, cell["id"], "exec"), names)
    finally:
        plt.close("all")


def test_it_runs_with_the_answers_and_stores_no_output():
    run(ANSWERS)
    assert not any(cell["outputs"] or cell["execution_count"] for cell in CODE)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("expression - neutral", "..."),
        ("expression - neutral", "neutral - expression"),
        ("(difference - low)", "abs(difference)"),
        ("0 * difference", "difference"),
        ("(weight + epsilon)", "weight"),
        ("1 - weight - epsilon", "1 - weight"),
    ],
)
def test_a_wrong_answer_is_stopped(right, wrong):
    with pytest.raises(AssertionError, match=r"Not yet|Return an array"):
        run(ANSWERS.replace(right, wrong))
