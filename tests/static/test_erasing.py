import numpy as np
import pytest

import napari_fet as fet
from napari_fet.static.settings import band_names
from tests.faces import distance, three


@pytest.mark.parametrize("method", ["detail", "paper"])
def test_erasing_takes_away_the_shading_and_leaves_the_motion(method):
    faces = three(320)
    erase = np.zeros(faces[2].image.shape[:2], bool)
    erase[:, :160] = True
    whole, erased = (fet.transfer(*faces, method, erase=mask) for mask in (None, erase))
    unshaded = fet.transfer(*faces, method, gains=dict.fromkeys(band_names(7), 0))
    assert np.array_equal(erased.landmarks, whole.landmarks)
    assert distance(erased.image, unshaded.image)[:, :158].max() <= 1
    assert distance(whole.image, unshaded.image)[:, :158].max() > 10
    assert distance(erased.image, whole.image)[:, 175:].max() <= 1


def test_a_mask_of_another_size_is_refused():
    with pytest.raises(fet.FetError, match="eraser's mask has shape"):
        fet.transfer(*three(160), erase=np.ones((3, 3)))
