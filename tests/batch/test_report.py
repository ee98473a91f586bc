import os
import shutil
import sys

import pytest

import napari_fet as fet
from napari_fet.batch import report
from napari_fet.batch.running import run_batch
from tests.faces import copy_sample, correct, sample
from tests.studies import JPEGS, rename, study, table_of

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows forbids these names")

MARKUP, FORMULA = "<img src=x onerror=document.title=1> \"a\" 'b' #?%20&amp; é", "=1+1"
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --window-size=1300,900 --remote-debugging-pipe"
)


@pytest.fixture
def recipe(tmp_path):
    text = JPEGS.replace("{source}_", "").replace("0.5, ", "").replace('"smile"', '"=SUM(A1)"')
    recipe = study(tmp_path, text, targets=3)
    rename(tmp_path / "faces" / "target_1.jpg", MARKUP)
    rename(tmp_path / "faces" / "target_2.jpg", FORMULA)
    (tmp_path / "faces" / "<b>bad.jpg").touch()
    for number in (48, 49, 59, 60):
        correct(tmp_path / "faces" / "target_3.jpg", number, (45, -30))
    return recipe


@pytest.fixture
def browser(tmp_path, monkeypatch):
    webdriver = pytest.importorskip("selenium.webdriver")
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program or not (driver := shutil.which("chromedriver")):
        pytest.skip("needs chromium and chromedriver on the PATH")
    monkeypatch.setenv("SE_OFFLINE", "true")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    as_root = ["--no-sandbox"] * (os.geteuid() == 0)
    for flag in [*FLAGS.split(), *as_root, f"--user-data-dir={tmp_path / 'profile'}"]:
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


def test_names_stay_text_in_the_table(recipe, monkeypatch):
    monkeypatch.setattr(report, "_PIECE_LINES", 2)
    content = run_batch(recipe).recipe.table.read_bytes()
    assert content.rfind(b"\xef\xbb\xbf") == 0  # by which Excel knows the encoding
    lines = table_of(recipe)
    assert {f"'{FORMULA}_1.0.jpg", f"{MARKUP}_1.0.jpg"} < {line["output"] for line in lines}
    assert {line["source"] for line in lines} == {"'=SUM(A1)"}


def test_no_shared_file_holds_the_users_folders(tmp_path):
    home = tmp_path / "Ann Smith"
    recipe = study(home / "study", JPEGS.replace('"faces/*.jpg"', '"faces/*", "../more"'))
    for picture in (
        copy_sample(home / "more", "target_3", True),
        home / "study/faces/target_1.jpg",
    ):
        fet.write_picture(picture, sample(picture.stem, 448).image, overwrite=True)
    (home / "more" / "bad.jpg").touch()
    run_batch(recipe)
    messages = " ".join(line["warnings"] + line["error"] for line in table_of(recipe))
    for part in (" faces/target_1.pts are not", " target_3.pts are not", "bad.jpg: the file"):
        assert part in messages
    assert [
        name for name in (recipe.parent / "results").iterdir() if b"Smith" in name.read_bytes()
    ] == []


def test_a_long_sheet_keeps_the_most_doubtful(recipe, monkeypatch):
    monkeypatch.setattr(report, "SHEET_ROWS", 2)
    page = run_batch(recipe).recipe.sheet.read_text(encoding="utf-8")
    assert page.count("<article") == 2
    assert "the 2 most doubtful" in page
    assert "target_3_1.0.jpg" in page
    assert len(table_of(recipe)) == 4


def test_the_sheet_works_alone_in_chromium(recipe, browser, tmp_path):
    def shown():
        cards = browser.find_elements("tag name", "article")
        return [
            card.find_element("class name", "name").text for card in cards if card.is_displayed()
        ]

    sheet = run_batch(recipe).recipe.sheet
    browser.get(shutil.copy(sheet, tmp_path / "alone.html").as_uri())
    assert browser.title == "study.toml"
    assert shown()[:2] == ["<b>bad_1.0.jpg", "target_3_1.0.jpg"]
    assert set(shown()[2:]) == {f"{MARKUP}_1.0.jpg", f"{FORMULA}_1.0.jpg"}
    assert not browser.find_elements("tag name", "b")
    assert (
        browser.execute_script("return [...document.images].map(i => i.naturalWidth)") == [160] * 3
    )
    face = browser.find_elements("class name", "face")[-1]
    assert face.value_of_css_property("background-image").startswith('url("data:image/jpeg')
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert browser.get_log("browser") == []
    browser.find_element("id", "doubtful").click()
    assert shown() == ["<b>bad_1.0.jpg", "target_3_1.0.jpg"]

    browser.get(sheet.as_uri())
    browser.find_element("id", "search").send_keys("ONERROR")
    assert shown() == [f"{MARKUP}_1.0.jpg"]
    browser.find_element("css selector", "article:not([hidden]) img").click()
    assert browser.execute_script("return document.images[0].naturalWidth") == 640


def test_the_grid_has_targets_by_expression_and_strength(recipe, browser):
    def texts(selector):
        return [each.text for each in browser.find_elements("css selector", selector)]

    text = JPEGS + '[[sources]]\nname = "<i>fear"\nexpression = "fear"'
    recipe.write_text(text, encoding="utf-8")
    browser.get(run_batch(recipe).recipe.sheet.as_uri())
    browser.find_element("id", "as-grid").click()
    assert texts("thead th") == ["", "smile", "<i>fear", "0.5", "1", "0.5", "1"]
    names = ["<b>bad", MARKUP, FORMULA, "target_3"]
    assert sorted(texts("tbody th")) == sorted(f"faces/{name}.jpg" for name in names)
    assert texts("td").count("Failed") == 4
    assert not browser.find_elements("css selector", "b, i")
    assert browser.get_log("browser") == []

    browser.find_element("id", "search").send_keys("target_3 fear")
    pictures = browser.find_elements("css selector", "td img")
    assert [each.get_attribute("alt") for each in pictures] == [
        f"<i>fear_target_3_{strength}.jpg" for strength in (0.5, 1.0)
    ]
    pictures[1].click()
    assert browser.execute_script("return document.images[0].naturalWidth") == 640
