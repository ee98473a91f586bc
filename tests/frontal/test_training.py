import zipfile

import numpy as np
import pytest

import napari_fet as fet
from napari_fet import scheme
from napari_fet.frontal import cascade
from napari_fet.frontal.model import SHIPPED, load_frontalizer
from napari_fet.frontal.training import (
    pairs,
    regression,
    shape_error,
    stage_errors,
    train_frontalizer,
)
from napari_fet.frontal.training.photographs import read_listing
from napari_fet.frontal.training.synthetic import EXPRESSIONS, VIEWS, HeadModel
from napari_fet.landmarks.samples import FOLDER
from tests import london
from tests.faces import sample

ICT = london.DATA / "ict" / "ict_face.npz"
ROW = f"{FOLDER / 'turned.jpg'},Zoë,{FOLDER / 'smiling.jpg'}"


def test_a_stage_is_a_linear_term_plus_gaussian_kernels_plus_a_bias():
    shape = scheme.template().copy()
    shape[0, 0] += 0.5
    weights = np.zeros((138, 136))
    weights[[0, 136, 137], 1] = 2, 3, 4
    move = cascade.Stage(np.zeros((1, 136)), 4.0, weights).move(shape)
    assert move[0, 1] == pytest.approx(2 * 0.5 + 3 * np.exp(-4 * 0.25) + 4)
    assert np.count_nonzero(move) == 1


def test_the_cascade_learns_a_turn_and_keeps_an_unseen_expression():
    random = np.random.default_rng(0)
    frontal = np.repeat(scheme.template()[None], 300, axis=0)
    frontal[:, [48, 54], 1] += random.uniform(-0.03, 0.06, (300, 1)) * [-1, 1]
    angle = random.uniform(0.3, 0.8, (300, 1)) * random.choice([-1, 1], (300, 1))
    turned = frontal.copy()
    turned[..., 1] = (
        0.5 + (frontal[..., 1] - 0.5) * np.cos(angle) + scheme.template_depth() * np.sin(angle)
    )
    stages = regression.fit_cascade(turned[:250], frontal[:250], random)
    errors = stage_errors(stages, turned[250:], frontal[250:])
    assert errors[-1] < errors[0] / 20
    mouths = (
        np.ptp(s[:, [48, 54], 1], axis=1)
        for s in (cascade.run(stages, turned[250:])[-1], frontal[250:])
    )
    assert np.corrcoef(*mouths)[0, 1] > 0.95


@london.needs_shared
def test_the_shipped_model_halves_a_templates_error_on_new_synthetic_faces():
    ict, model, random = HeadModel(ICT), load_frontalizer(), np.random.default_rng(99)
    skin = model.eigenfaces.random_face(random)
    heads = [
        ict.head(ict.identity(random), ict.expression(name, random), skin)
        for name in 2 * list(EXPRESSIONS)
    ]
    seen = np.array([pairs.normalized(head.projected(*view)) for head in heads for view in VIEWS])
    fronts = np.repeat(seen[pairs.FRONT :: len(VIEWS)], len(VIEWS), axis=0)
    template = np.mean([shape_error(fronts.mean(axis=0), front) for front in fronts])
    assert stage_errors(model.stages, seen, fronts)[-1] < template / 2
    detected = pairs.synthetic_shapes(heads[0], random, renders=0).detected
    assert list(detected) == [pairs.FRONT]


@london.needs_shared
def test_training_is_seeded_and_leaves_people_out(tmp_path, run):
    rows = [
        f"{london.path_of(who, 'smiling_left_3quarter')},{who},"
        f"{london.path_of(who, 'smiling_front')}"
        for who in london.people()[:3]
    ]
    table, last = tmp_path / "pairs.csv", london.people()[2]
    table.write_text("\n".join(["picture,person,frontal", *rows]))
    words = ["train", "frontalizer", "--ict", ICT, "--photographs", table, "--heads", 2]
    done = run(*words, "--leave-out", last, "--credit", "London", "-o", tmp_path / "model.npz")
    assert "people left out" in done.stdout
    assert "Stage 4" in done.stderr
    saved = load_frontalizer(tmp_path / "model.npz")
    again = train_frontalizer(ICT, table, leave_out=[last], heads=2).model
    np.testing.assert_array_equal(saved.stages[-1].weights, again.stages[-1].weights)
    assert len(saved.eigenfaces.modes) == 3  # two people and their mirror images
    assert saved.credit == "London"
    own, shipped = (
        fet.frontalize(sample("turned"), path) for path in (tmp_path / "model.npz", None)
    )
    assert 0.1 < shape_error(own.landmarks, shipped.landmarks) < 8
    assert "exists already" in run(*words, "-o", tmp_path / "model.npz").output


@pytest.mark.parametrize(
    "text",
    [
        f"picture,person,frontal\n{ROW}\n",
        f"\ufeffMy pairs\r\n\r\n Picture ;PERSON;Frontal\r\n{ROW.replace(',', ';')}\r\n",
    ],
)
def test_a_table_as_people_save_it(tmp_path, text):
    (tmp_path / "pairs.csv").write_bytes(text.encode())
    frontal, turned = read_listing(tmp_path / "pairs.csv")
    assert (frontal.path.name, frontal.frontal) == ("smiling.jpg", None)
    assert (turned.person, turned.frontal) == ("Zoë", frontal.path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("picture,person\na.jpg,1", "no column frontal"),
        ("picture,person,frontal\na.jpg,1,b.jpg", r"line 2.*no such file"),
        (f"picture,person,frontal\n{ROW}\n{ROW.replace('Zoë', 'Ann')}", "line 3.*another person"),
        (f"picture,person,frontal\n{FOLDER / 'smiling.jpg'},1,", "no turned face"),
    ],
)
def test_a_faulty_table_is_refused(tmp_path, text, cause):
    (tmp_path / "pairs.csv").write_bytes(text.encode())
    with pytest.raises(fet.FetError, match=cause):
        train_frontalizer(photographs=tmp_path / "pairs.csv")


def test_training_needs_data():
    with pytest.raises(fet.FetError, match="nothing to train on"):
        train_frontalizer()
    with pytest.raises(fet.FetError, match="not an ICT face model"):
        train_frontalizer(SHIPPED)


def test_the_shipped_model_is_small_and_credited():
    assert SHIPPED.stat().st_size < 10**7
    assert "CC BY 4.0" in load_frontalizer().credit


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "format 2"),
        ({"credit": np.array([print], object)}, "damaged"),
        ({"gammas": [1, 2, 3, np.nan]}, "damaged"),
        ({"pan": 0}, "damaged"),
        ({"slip": np.zeros(5)}, "damaged"),
    ],
)
def test_a_newer_pickled_or_damaged_model_is_refused(tmp_path, change, cause):
    with np.load(SHIPPED) as arrays:
        np.savez(tmp_path / "model.npz", **(dict(arrays) | change))
    with pytest.raises(fet.FetError, match=f"model.npz.*{cause}"):
        load_frontalizer(tmp_path / "model.npz")


def test_a_model_that_unpacks_past_the_limit_is_refused(tmp_path):
    with zipfile.ZipFile(
        tmp_path / "model.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as archive:
        archive.writestr("slip.npy", bytes(51 * 10**6))
    with pytest.raises(fet.FetError, match="over 50 MB"):
        load_frontalizer(tmp_path / "model.npz")
