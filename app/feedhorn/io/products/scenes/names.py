"""What the name of a band or a file tells: the layer, such as `T12_real` or `VV`, the date and the scale."""

import re
from contextlib import suppress
from datetime import date

from feedhorn.radar.scenes.scales import Scale

# Each pattern matches a word of a longer name, such as `scene_C12_real`, `L090HHHV_CX` or `Sigma0_VV_db`.
PART = r"(?:[ _.-]?(?:(?P<real>real|re)|(?P<imag>imag|im))|db)?(?![a-z\d])"
ELEMENT = re.compile(rf"(?<![a-z\d])(?P<term>[TCSI][1-6][1-6]){PART}", re.I)
POLARISATION = re.compile(
    rf"(?<![a-z])(?:(?P<iq>[iq])_(?:[IE]W\d_)?|S)?(?P<term>(?:[HV]{{2}}|(?-i:[RL][HV])){{1,2}}){PART}", re.I
)
DERIVED = re.compile(
    r"(?<![a-z])(ratio|coh|coherence|phase|pha|noise|nesz|std|stddev|diff|rvi)(?![a-z])|[HV]{2} ?/ ?[HV]{2}", re.I
)
# PolSARpro numbers the channels: `s12` is the complex HV, and `I12` its power.
NUMBERED = {"11": "HH", "12": "HV", "21": "VH", "22": "VV"}
ALIASES = {f"S{number}": name for number, name in NUMBERED.items()} | {
    f"I{number}": 2 * name for number, name in NUMBERED.items()
}

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
YEAR = r"(?P<year>19[7-9]\d|20\d\d)"
DATES = (
    re.compile(rf"(?<!\d){YEAR}([-_./]?)(?P<month>\d\d)\2(?P<day>\d\d)(?:\d{{6}})?(?!\d)"),
    re.compile(rf"(?<!\d)(?P<day>\d\d)-?(?P<month>{'|'.join(MONTHS)})-?{YEAR}", re.I),
    re.compile(rf"(?<![\d.]){YEAR}[-_](?P<month>\d\d)(?!\d)"),
)

SCALE_WORDS: dict[Scale, re.Pattern[str]] = {
    "db": re.compile(r"(?:(?<![a-z])|(?<=[hv]{2}))(db|decibels?)(?![a-z])|_RTC\d+_._[gs]d[uw]", re.I),
    "amplitude": re.compile(r"(?<![a-z])(amp|amplitude)(?![a-z])|_RTC\d+_._[gs]a[uw]", re.I),
    "power": re.compile(r"(?<![a-z])(power|pwr|intensity|[hv]{4})(?![a-z])|_RTC\d+_._[gs]p[uw]|OPERA_L2_RTC", re.I),
}


def layer_name(text: str, whole: bool = False) -> str | None:
    """Return the standard name of the layer in `text`, such as `T12_real` for `t12_re`, or `HV_imag` for `q_HV`."""
    if not (match := _layer_in(text, whole)):
        return None
    term, iq = match["term"].upper(), (match.groupdict().get("iq") or "").lower()
    name = ALIASES.get(term, term)
    if match["real"] or iq == "i":
        return f"{name}_real"
    if match["imag"] or iq == "q":
        return f"{name}_imag"
    return name


def without_layer(text: str) -> str:
    """Remove the layer's name from `text`, which leaves what the names of one product's files have in common."""
    if not (match := _layer_in(text, whole=False)):
        return text
    rest = text[: match.start()] + text[match.end() :]
    return re.sub(r"([ _.-])[ _.-]+", r"\1", rest).strip(" _.-")


def date_in(text: str) -> str | None:
    """Return the first date in `text` as `2020-01-31`, or as `2020-01` if it names only a month."""
    for pattern in DATES:
        for match in pattern.finditer(text):
            month, day = match["month"].lower(), match.groupdict().get("day")
            with suppress(ValueError):  # a number that is not a date
                number = MONTHS.index(month) + 1 if month in MONTHS else int(month)
                found = date(int(match["year"]), number, int(day or 1)).isoformat()
                return found if day else found[:7]
    return None


def scale_in(text: str) -> Scale | None:
    """Return the scale that a word in `text` states, or that the naming of HyP3 and OPERA products implies."""
    return next((scale for scale, pattern in SCALE_WORDS.items() if pattern.search(text)), None)


def _layer_in(text: str, whole: bool) -> re.Match[str] | None:
    """Match the last layer name in `text`, since the scene's own name may come first."""
    if whole:
        return ELEMENT.fullmatch(text) or POLARISATION.fullmatch(text)
    matches = [*ELEMENT.finditer(text), *POLARISATION.finditer(text)]
    if not matches or DERIVED.search(text):
        return None
    return max(matches, key=re.Match.start)
