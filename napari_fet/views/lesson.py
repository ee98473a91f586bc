"""Everything that the transfer widget can show: the stages, and the views that compare."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from numpy.typing import ArrayLike

from napari_fet.face import Face
from napari_fet.geometry.panels import Panel
from napari_fet.static.aligned import ROLES
from napari_fet.static.applying import Transfer
from napari_fet.static.expression import Expression
from napari_fet.static.settings import TransferSettings
from napari_fet.views import stages, steps
from napari_fet.views.comparison import compare_methods, compare_sources

VIEWS = stages.STAGES | {
    "in place": "The whole result, lying over the target's own layer.",
    "rest": "A smile or an open mouth that the target has already is taken off first. The "
    "source's expression goes on the face at rest.",
    "steps": steps.SENTENCE,
    "checks": "Faults are marked on the picture that has them.",
    "methods": "Tone change is how far the skin's colour moved (CIELAB). Detail carried is the "
    "share of the source's shading that arrived. Grain is 1 where the skin kept its texture.",
    "sources": "One target under each source that has been transferred here, or whose two "
    "layers are named alike.",
}


@dataclass(frozen=True, eq=False)
class Request:
    """What to compute and which view of it to show. `frames` are reused if there are any."""

    expression: Expression
    target: Face
    settings: TransferSettings
    limit: ArrayLike | None = None
    view: str = "result"
    band: str = ""
    frames: stages.Framing | None = None
    recognizer: str = ""
    sources: Mapping[str, tuple[Face, Face]] = field(default_factory=dict)
    erase: ArrayLike | None = None


@dataclass(frozen=True, eq=False)
class Shown:
    """A view's panels, with the role whose picture each is in: an input's, `result`, or none."""

    transfer: Transfer
    frames: stages.Framing
    panels: list[Panel | None]
    roles: list[str]
    columns: int | None
    sentence: str
    view: str


def show(request: Request) -> Shown:
    transfer = request.expression.apply_with(
        request.target, request.settings, request.limit, request.erase
    )
    frames, view = request.frames or stages.frames_of(transfer), request.view
    stage = view if view in stages.STAGES else "result"
    panels: list[Panel | None] = [*stages.stage_panels(transfer, stage, request.band, frames)]
    roles, sentence = [*ROLES, "result"], VIEWS[view]
    roles += ["result" if panel and panel.landmarks is not None else "" for panel in panels[4:]]
    if not transfer.aligned.photographs:
        roles[:2] = "", ""
    columns = None if len(panels) == 4 else 4
    if view in stages.BAND_STAGES and transfer.blend is None:
        sentence = "The warp method stops at the warp: it has no bands, weights or blend."
    elif view == "rest":
        panels = [*stages.rest_panels(transfer, frames)]
        roles = ["target", *[""] * (len(panels) - 2), "result"]
        sentence = sentence if transfer.rest else _why_no_rest(request.settings)
    elif view == "steps":
        shown = steps.step_panels(transfer)
        panels, roles, columns = [*shown, *panels[2:]], [""] * len(shown) + roles[2:4], None
        sentence = sentence if shown else "Only the detail method has these steps."
    elif view == "checks":
        findings = transfer.findings
        for finding in (each for each in findings if each.role in roles):
            index = roles.index(finding.role)
            panels[index] = (panel := panels[index]) and panel.plus(finding.view)
        sentence = "\n\n".join(finding.sentence for finding in findings) or _ALL_WELL
    elif view == "methods":
        compared = compare_methods(
            request.expression,
            request.target,
            request.settings,
            request.limit,
            request.recognizer,
            frames["target"],
        )
        panels = [
            *panels[:3],
            *(replace(each.panel, landmarks=transfer.landmarks) for each in compared),
        ]
        roles, columns = roles[:3], None
        if len(compared) < 3:
            sentence += " The other methods need the source's photographs."
    elif view == "sources":
        above, below = compare_sources(
            request.sources, request.target, request.settings, request.limit
        )
        panels = [None, *above, panels[2], *below]
        roles, columns = [""] * (len(above) + 1) + ["target"], len(above) + 1
    return Shown(transfer, frames, panels, roles, columns, sentence, view)


def _why_no_rest(settings: TransferSettings) -> str:
    if not (settings.replaces and settings.take_off):
        return (
            "Nothing is taken off. That needs the detail method, the target's shape, Existing at "
            "replace, and Take off above 0."
        )
    return (
        "Nothing is taken off: the target has no clear smile or open mouth, or the expression "
        "leaves the mouth alone."
    )


_ALL_WELL = (
    "Nothing is wrong: no triangle is turned over or badly stretched, no weight or pixel is out "
    "of range, no head is turned too far, the neutral pictures look neutral, and the source "
    "looks like one person."
)
