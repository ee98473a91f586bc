"""What to say under a control: why it has no effect at present, or what `auto` chose."""

from napari_fet.dynamic.model import ExpressionModel
from napari_fet.dynamic.settings import ModelSettings
from napari_fet.static.applying import Transfer
from napari_fet.static.bands import APPROXIMATION

_NO_EFFECT = "No effect: {}."
_FAINTEST = 0.5 / 255  # of the light; less is lost when the result is rounded


def transfer_remarks(transfer: Transfer, compares_methods: bool = False) -> dict[str, str]:
    """By the setting's name. While methods are compared, each one's own settings act."""
    settings, blend, method = transfer.settings, transfer.blend, transfer.settings.method
    causes: dict[str, str] = {}
    if method != "detail":
        causes |= dict.fromkeys(
            ["steps", "mouth", "existing", "take_off"], "only the detail method has this"
        )
    else:
        if not settings.replaces:
            causes["take_off"] = "the expression is added on top"
        elif settings.take_off and transfer.rest is None:
            causes |= dict.fromkeys(["existing", "take_off"], "there is nothing to take off")
        if settings.shape == "source":
            causes["existing"] = "the source's shape replaces the target's"
        if transfer.mouth is None and settings.mouth == "source":
            causes["mouth"] = "the lips do not part"
    if method not in ("detail", "paper"):
        causes |= dict.fromkeys(["wavelet", "levels"], f"{method} uses no wavelets")
    if method == "warp":
        causes["shading_strength"] = "warp adds no shading"
    for name in settings.declarations():
        if (
            name.startswith("epsilon")
            and method != "paper"
            and (method, name) != ("pixel", f"epsilon_{APPROXIMATION}")
        ):
            causes[name] = "this is the paper method's"
    remarks = {} if compares_methods else {name: _NO_EFFECT.format(causes[name]) for name in causes}
    if compares_methods:
        remarks["method"] = _NO_EFFECT.format("all methods are shown")
    if blend and blend.transform.levels:
        if settings.wavelet == "auto":
            remarks["wavelet"] = f"auto chose {blend.transform.wavelet}."
        if not settings.levels:
            why = "for this face's size" if method == "detail" else "as the paper does"
            remarks["levels"] = f"0 is auto, which chose {blend.transform.levels} {why}."
    return remarks


def idle_levels(transfer: Transfer) -> dict[int, str]:
    """Why a level's gain can change nothing, for those where it cannot. The approximation is 0."""
    blend, settings = transfer.blend, transfer.settings
    if blend is None or settings.method != "detail":
        return {}
    idle = {}
    for level in range(blend.transform.levels + 1):
        bands = [band for band in blend.weights if band.endswith(str(level or APPROXIMATION))]
        peak = max(float(abs(blend.details[band]).max()) for band in bands) / 2**level
        is_turned_down = any(settings.gains.get(band, 1) < 1 for band in bands)
        if peak < _FAINTEST and not is_turned_down and transfer.aligned.shading_strength:
            cause = "the source has nothing above its noise here"
            if not level:
                cause = "at this depth it holds only lighting, which detail leaves out"
            idle[level] = _NO_EFFECT.format(cause)
    return idle


def model_remarks(model: ExpressionModel | None, settings: ModelSettings) -> dict[str, str]:
    if model is None:
        cause = _NO_EFFECT.format("K-TensorFace needs keyframes that are photographs")
        return dict.fromkeys(settings.declarations(), cause)
    # With a dimension for each keyframe but one, the linear term alone passes through them all.
    dimensions = model.tensorface.kernels.centres.shape[1]
    if settings.centres == 1 and dimensions >= len(model.times) - 1:
        cause = "at this rank the linear term fits every keyframe. Lower the rank, or add centres"
        return {"kernel_width": _NO_EFFECT.format(cause)}
    return {}
