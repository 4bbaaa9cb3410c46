"""Marks as JSON objects."""

from typing import Any

from ...annotation import Mark, label_set
from ...annotation.marks import Firm, either
from ...errors import InputError, quote
from ...registry import get_task
from ..json_records import expect, name_in

_KEYS = (
    *("kind", "start", "end", "label", "source", "by", "chosen"),
    *("probability", "firm", "options", "link", "text"),
)
_PLAIN = {"start", "end", "label", "text"}


def mark_from_json(entry: Any, text: str, task: str, utf16: bool = False) -> Mark:
    """With `utf16`, the offsets count UTF-16 units, as JavaScript does."""

    def offset(value: Any, name: str) -> int:
        number = expect(value, int, name)
        return _characters(text, number) if utf16 else number

    if isinstance(entry, list) and len(entry) == 3:
        entry = dict(zip(("start", "end", "label"), entry))
    entry = {
        key: value for key, value in expect(entry, dict, "a mark").items() if value is not None
    }
    if unknown := sorted(entry.keys() - set(_KEYS)):
        raise InputError(f"A mark has the key {quote(unknown[0])}. Use only: {', '.join(_KEYS)}.")
    kinds = get_task(task).kinds
    linked = [kind.name for kind in kinds.values() if kind.needs_link and "link" in entry]
    usual = [*linked, *kinds][0]
    usual = "either" if "options" in entry else usual
    kind = expect(entry.get("kind", usual), str, "kind").lower()
    source = expect(entry.get("source", "person"), str, "source").lower()
    chosen = expect(entry.get("chosen", ""), str, "chosen").lower() or None
    labels, by = _labels(entry.get("label", "")), name_in(entry)
    probability = entry.get("probability")
    if type(probability) not in (float, int, type(None)):
        raise InputError(
            f"Give a number from 0 to 1 for probability, and not {quote(probability)}."
        )
    if probability is not None and entry.get("firm") is True:
        probability = Firm(probability)
    if kind == "either":
        entries = expect(entry.get("options"), list, "options")
        if "link" in entry or any(isinstance(o, dict) and o.keys() - _PLAIN for o in entries):
            raise InputError("An option is a plain span. Give it only start, end and label.")
        options = [mark_from_json(option, text, task, utf16) for option in entries]
        mark = either([o._replace(labels=o.labels or labels) for o in options], source)
        return mark._replace(probability=probability, by=by).as_answer(chosen)
    if "options" in entry:
        raise InputError(f"A {kind} mark has options. Only an either mark can.")
    whole = {"start": 0, "end": len(text)} if kind in kinds and kinds[kind].exhaustive else {}
    if kind == "boundary":
        whole = {"end": offset(entry.get("start"), "start") + 1}
    start, end = (
        whole[key] if key in whole and key not in entry else offset(entry.get(key), key)
        for key in ("start", "end")
    )
    if "text" in entry and text[start:end] != entry["text"]:
        units = text.encode("utf-16-le")[2 * start : 2 * end].decode("utf-16-le", "replace")
        if not utf16 and units == entry["text"]:
            raise InputError(
                f"The offsets {start}-{end} of {quote(units)} count UTF-16 units, and not "
                "characters. Read the file with `spacy partial convert --offsets utf-16`."
            )
        raise InputError(
            f"The offsets {start}-{end} cover {quote(text[start:end])}, but the mark's text is "
            f"{quote(entry['text'])}. Count characters from 0, and let end point past the last."
        )
    link = [offset(each, "link") for each in expect(entry.get("link", []), list, "link")]
    if len(link) not in (0, 2):
        raise InputError(f"link is {quote(link)}. Give [start, end].")
    linked_to = (link[0], link[1]) if link else None
    return Mark(kind, start, end, labels, source, probability, (), linked_to, by).as_answer(chosen)


def _characters(text: str, n_units: int) -> int:
    """The number of characters in the text's first UTF-16 units."""
    units = text.encode("utf-16-le")
    try:
        if 0 <= n_units <= len(units) // 2:
            return len(units[: 2 * n_units].decode("utf-16-le"))
    except UnicodeError:
        pass
    raise InputError(f"No character of the text begins at UTF-16 unit {n_units}. Check --offsets.")


def _labels(value: Any) -> tuple[str, ...]:
    members = value if isinstance(value, list) else [value]
    return label_set("|".join(expect(member, str, "label") for member in members))


def mark_to_json(mark: Mark, version: int = 1) -> dict[str, Any]:
    entry: dict[str, Any] = {} if mark.kind == "span" else {"kind": mark.kind}
    if mark.options:
        entry["options"] = [mark_to_json(option) for option in mark.options]
    else:
        entry.update(start=mark.start, end=mark.end)
    if mark.labels:
        entry["label"] = "|".join(mark.labels)
    if mark.link:
        entry["link"] = list(mark.link)
    if mark.source != "person":
        entry["source"] = mark.source
    if mark.by:
        entry["by"] = mark.by
    if mark.chosen:
        entry["chosen"] = mark.chosen
    if mark.probability is not None:
        entry["probability"] = mark.probability
        if version >= 3 and mark.probability < 1 and not mark.is_unsure:
            entry["firm"] = True
    return entry
