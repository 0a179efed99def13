"""A methods paragraph, written from the manifest. It names no file and quotes no user's list."""

from collections.abc import Mapping
from typing import Any

_FITTED = "each modelled as circles fitted to its built-up area (Office for National Statistics)"
_GAZETTEERS = {
    "england": f"England's cities, {_FITTED}",
    "england-towns": f"England's cities and major towns, {_FITTED}",
    "world": "places of 15,000 people or more (GeoNames), each a circle sized by its population",
}
_SPLITS = {"user": "by author", "row": "at random by row", "time": "by time, testing on the latest"}


def _filters(settings: Mapping[str, Any]) -> list[str]:
    steps = [step for step in settings.values() if not step.get("keep_all")]

    def chosen(key: str) -> list[str]:
        return list(
            dict.fromkeys(
                str(step[key]) for step in steps if step.get(key) not in (None, False, "any")
            )
        )

    phrases = [
        f"in {'English' if code == 'en' else f'the languages {code}'}" for code in chosen("lang")
    ]
    phrases += [
        f"located in {'a custom region' if 'json' in name.lower() else name}"
        for name in chosen("region")
    ]
    phrases += ["with an exact point" for _ in chosen("points_only")]
    phrases += ["that were not retweets" for _ in chosen("drop_retweets")]
    phrases += [f"posted from {day}" for day in chosen("since")] + [
        f"posted up to {day}" for day in chosen("until")
    ]
    phrases += [f"at most {count} for each author" for count in chosen("max_per_user")]
    return phrases + [f"at most {count} for each template" for count in chosen("max_per_template")]


def paragraph(manifest: Mapping[str, Any], has_authors: bool) -> str:
    settings = manifest["settings"]
    sentences = [
        f"We processed {manifest['rows_read']:,} records with tweetetl "
        f"{manifest['versions']['tweetetl']}."
    ]
    if filters := _filters(settings):
        sentences.append(f"We kept tweets {', '.join(filters)}.")
    if geocode := settings.get("geocode"):
        places = _GAZETTEERS.get(
            geocode["gazetteer"].lower(), "a custom gazetteer of centres and radii"
        )
        near = (
            f", or else with the nearest within {geocode['nearest']:g} km"
            if geocode["nearest"]
            else ""
        )
        sentences.append(
            f"Each was labelled with its city by haversine distance against {places}{near}."
        )
    if clean := settings.get("clean"):
        listed = clean["stopwords"]
        stop = (
            ""
            if listed == "none"
            else f", and {'English' if listed == 'english' else 'custom'} stop words"
        )
        sentences.append(
            "Texts were lower-cased and folded to ASCII, and we removed links, mentions, "
            f"emoji, punctuation{stop}."
        )
    if dropped := manifest["dropped"]:
        reasons = ", ".join(
            f"{reason.replace('_', ' ')}: {count:,}" for reason, count in dropped.items()
        )
        sentences.append(f"In all, {sum(dropped.values()):,} records were dropped ({reasons}).")
    split = settings["split"]
    how = (
        "by text, as authors were unknown"
        if split["by"] == "user" and not has_authors
        else _SPLITS[split["by"]]
    )
    sentences.append(
        f"The {manifest['rows_kept']:,} remaining tweets were split {how} (seed "
        f"{split['seed']}) into "
        f"{manifest['rows_train']:,} for training and {manifest['rows_test']:,} for testing."
    )
    return " ".join(sentences)
