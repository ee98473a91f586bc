"""The tag that marks a saved result as altered: IPTC's digital source type, in an XMP packet."""

import os
import zlib
from pathlib import Path

DESCRIPTION = "Altered with napari-fet"
# IPTC keeps "compositeSynthetic" for generative models, and there is none here.
SOURCE_TYPE = "http://cv.iptc.org/newscodes/digitalsourcetype/composite"
ALTERED = (
    '<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
    '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/" '
    'xmlns:Iptc4xmpExt="http://iptc.org/std/Iptc4xmpExt/2008-02-29/" '
    f'Iptc4xmpExt:DigitalSourceType="{SOURCE_TYPE}"><dc:description><rdf:Alt>'
    f'<rdf:li xml:lang="x-default">{DESCRIPTION}</rdf:li></rdf:Alt></dc:description>'
    '</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="r"?>'
).encode()

TIFF_TAG = (700, "B", len(ALTERED), ALTERED, True)
"""The packet as one of tifffile's `extratags`."""

# The encoders of these formats take no XMP. Part 3 of the XMP specification gives the blocks.
_PNG_TEXT = b"iTXtXML:com.adobe.xmp" + bytes(5) + ALTERED
_PNG_CHUNK = (len(_PNG_TEXT) - 4).to_bytes(4) + _PNG_TEXT + zlib.crc32(_PNG_TEXT).to_bytes(4)
_PNG_HEADER_BYTES = 33
_GIF_END = b"!\xff\x0bXMP DataXMP" + ALTERED + bytes([1, *range(255, -1, -1), 0]) + b";"
_MP4_BOX = b"uuid" + bytes.fromhex("be7acfcb97a942e89c71999491e3afac") + ALTERED


def tag_picture(content: bytes) -> bytes:
    """Add the packet to the bytes of a PNG or a GIF. Any other format comes back unchanged."""
    if content.startswith(b"\x89PNG"):
        return content[:_PNG_HEADER_BYTES] + _PNG_CHUNK + content[_PNG_HEADER_BYTES:]
    return b"GIF89a" + content[6:-1] + _GIF_END if content.startswith(b"GIF") else content


def tag_video(path: Path) -> None:
    """Add the packet to the end of a finished GIF or MP4 file."""
    with path.open("rb+") as file:
        is_gif = file.read(3) == b"GIF"
        file.seek(-1 if is_gif else 0, os.SEEK_END)
        file.write(_GIF_END if is_gif else (len(_MP4_BOX) + 4).to_bytes(4) + _MP4_BOX)
