"""Follow one person through a clip."""

from napari_fet.landmarks.tracking.following import track_face
from napari_fet.landmarks.tracking.records import corrected, track_from_records
from napari_fet.landmarks.tracking.track import Track

__all__ = ["Track", "corrected", "track_face", "track_from_records"]
