"""How many gold places get their id."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from benchmarks.linking.gold import FITTED, SCORED, Article, articles, overlapping, tagged
from benchmarks.tables import print_table

_EARTH_KM, _NEAR_KM, _NEAR_AREA_KM = 6371, 161, 2500


def verdicts(some: Sequence[Article], is_right: Callable[[Any, Any], bool]) -> Counter[str]:
    """Right, wrong or none for each gold place, by the entities that overlap it."""
    counts: Counter[str] = Counter()
    for article, result in zip(some, tagged(some), strict=True):
        linked = [each for each in result["entities"] if each.get("id", "").startswith("geonames:")]
        for gold in article["spans"]:
            if gold["id"] or gold["kind"] == "LOC":  # LGL has places that GeoNames lacked.
                given = [is_right(each, gold) for each in overlapping(gold, linked)]
                counts["right" if any(given) else "wrong" if given else "none"] += 1
    return counts


def has_id(entity: Any, gold: Any) -> bool:
    return entity["id"] == gold["id"]


def _is_near(entity: Any, gold: Any) -> bool:
    """Sources disagree on the middle of a large area, which has its position to two decimals."""
    if "latitude" not in entity:
        return False
    degrees = entity["latitude"], entity["longitude"], gold["lat"], gold["lon"]
    north, east, other_north, other_east = map(math.radians, degrees)
    cosine = math.sin(north) * math.sin(other_north)
    cosine += math.cos(north) * math.cos(other_north) * math.cos(east - other_east)
    is_area = "country" not in entity or all(round(each, 2) == each for each in degrees[:2])
    return _EARTH_KM * math.acos(min(cosine, 1)) <= (_NEAR_AREA_KM if is_area else _NEAR_KM)


def print_places(data: Path) -> None:
    lgl = articles(data, "lgl")
    counts = {
        "LGL (local news), the scored half": verdicts(lgl[SCORED], has_id),
        "LGL, the fitted half": verdicts(lgl[FITTED], has_id),
        "GeoVirus (world news), by distance": verdicts(articles(data, "geovirus"), _is_near),
    }
    rows = [
        [
            name,
            f"{each.total():,}",
            f"{each['right'] / each.total():.1%}",
            f"{each['wrong'] / (each['right'] + each['wrong']):.1%}",
        ]
        for name, each in counts.items()
    ]
    print(
        "Places, from raw text. The weights are fitted on every other article of LGL. Its gold\n"
        "includes places inside other names, which get no entity. On GeoVirus a town is right\n"
        f"within {_NEAR_KM} km, and a region or country within {_NEAR_AREA_KM:,}. The scored half\n"
        "was also consulted in setting how sure a choice must be.\n"
    )
    print_table(["Set", "Gold places", "Right id", "Wrong, of the ids given"], rows)
