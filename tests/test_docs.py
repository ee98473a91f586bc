"""Every Python block and every `napari-fet` line of the docs runs, page by page, on the samples."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import napari_fet as fet
from napari_fet.cli.main import main
from napari_fet.landmarks import samples
from napari_fet.static.settings import TransferSettings

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    for language, code in re.findall(
        r"^```(python|sh)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M
    ):
        if language == "python":
            yield code
        else:
            lines = code.replace("\\\n", " ").splitlines()
            yield from (
                shlex.split(x, comments=True)[1:] for x in lines if x.startswith("napari-fet ")
            )


def expanded(word):
    """As a shell does it."""
    return ("*" in word and sorted(Path().glob(word))) or [word]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(examples(page))], ids=lambda p: p.name
)
def test_the_examples_run(page, run, tmp_path, monkeypatch):
    shutil.copytree(samples.FOLDER, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    saved = r"Save this as `(\S+)`.*?^```toml\n(.*?)^```"
    for name, text in re.findall(saved, page.read_text("utf-8"), re.S | re.M):
        Path(name).write_text(text)
    names = {}
    for example in examples(page):
        if isinstance(example, str):
            exec(compile(example, page.name, "exec"), names)
        else:
            words = [word for each in example for word in expanded(each)]
            done = run(*words)
            assert done.exit_code == 0, f"{example}: {done.output}"


def leads_somewhere(page, link):
    name, _, section = link.partition("#")
    target = page.parent / name if name else page
    if not (section and target.exists()):
        return target.exists()
    titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
    return section in (re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in titles)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)]+)", page.read_text("utf-8"))
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_the_reference_has_every_public_name_command_and_transfer_setting():
    reference = (ROOT / "docs" / "reference.md").read_text("utf-8")
    names = [*fet.__all__, *main.list_commands(None), *TransferSettings.declarations()]
    assert [name for name in names if not re.search(rf"`(fet\.)?{name}\b", reference)] == []
