from .dynamic.animation import animate
from .dynamic.reenactment import reenact
from .errors import FetError
from .face import Face
from .frontal.frontalization import frontalize
from .geometry.averaging import average_faces
from .io.landmarks import read_landmarks, write_landmarks
from .io.pictures import write_picture
from .landmarks.detection import detect_faces
from .landmarks.reading import read_face
from .landmarks.source import read_source
from .static.applying import Transfer
from .static.expression import Expression, extract_expression, read_expression
from .static.transfer import transfer

__all__ = [
    "Expression",
    "Face",
    "FetError",
    "Transfer",
    "animate",
    "average_faces",
    "detect_faces",
    "extract_expression",
    "frontalize",
    "read_expression",
    "read_face",
    "read_landmarks",
    "read_source",
    "reenact",
    "transfer",
    "write_landmarks",
    "write_picture",
]
