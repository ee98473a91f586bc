"""Follow one person through a clip."""

from napari_fet.landmarks.tracking.following import track_face
from napari_fet.landmarks.tracking.records import frames_of_person, track_from_records
from napari_fet.landmarks.tracking.track import Track

__all__ = ["Track", "frames_of_person", "track_face", "track_from_records"]
