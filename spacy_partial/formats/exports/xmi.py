"""UIMA CAS XMI, as INCEpTION and WebAnno write it: one file, or a zip with its type system."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.sax.xmlreader import AttributesImpl

from ...errors import InputError, listing
from ..base import Reading, from_extra
from ..xml_files import Handler, read_xml, zipped
from .passes import Entry, Marked, Pass, tool_labels
from .webanno import Layer, label_columns

_BUILT_IN = "de.tudarmstadt.ukp.dkpro.core.api."
_SENTENCE = f"{_BUILT_IN}segmentation.type.Sentence"
_NO_LAYERS = (
    f"{_BUILT_IN}segmentation.",
    f"{_BUILT_IN}metadata.",
    "uima.",
    "de.tudarmstadt.ukp.clarin.",
)
_PLACE = {"begin", "end", "sofa"}
ENDS = ("Governor", "Dependent")  # a relation's source and target


class _Types(Handler):
    """The features that each type of annotation has in a file.

    These serve as its type system, since a file is often passed on without TypeSystem.xml.
    """

    def __init__(self) -> None:
        self.features: dict[str, dict[str, None]] = defaultdict(dict)
        self._packages: dict[str, str] = {}

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        super().startElement(name, attrs)
        for key, uri in attrs.items():
            if key.startswith("xmlns:"):
                package = uri.removeprefix("http:///").removesuffix(".ecore")
                self._packages[key.removeprefix("xmlns:")] = package.replace("/", ".")
        prefix, _, short = name.rpartition(":")
        if self.depth == 2:
            self._type = f"{self._packages.get(prefix, 'uima.noNamespace')}.{short}"
            if set(attrs.getNames()) >= _PLACE:
                own = (key for key in attrs.getNames() if ":" not in key and key not in _PLACE)
                self.features[self._type].update(dict.fromkeys(own))
        elif self.depth == 3 and self._type in self.features:
            self.features[self._type][name] = None


def parse(path: Path, reading: Reading, in_folder: bool = False) -> Iterator[Entry]:
    if path.suffix.lower() != ".zip":
        yield _entry(path, reading, in_folder)
        return
    found = False
    for member in zipped(path):
        if member.suffix.lower() == ".xmi":
            found = True
            yield _entry(member, reading, True)
        elif member.suffix.lower() == ".zip":
            raise InputError(
                f"{path} holds the archive {member.name}, and archives within archives are not "
                "opened. Unpack it, and name the folder of the annotations that you want."
            )
    if not found:
        raise InputError(f"{path} holds no .xmi file. Export the documents as UIMA CAS XMI.")


def _entry(path: Any, reading: Reading, in_folder: bool) -> Entry:
    types = _Types()
    cas = _load(read_xml(path, reading.encoding, types), types.features, path)
    names = [name for name in types.features if not name.startswith(_NO_LAYERS)]
    layers: list[Layer] = []
    for name in names:
        features = list(types.features[name])
        kind = "RL" if set(ENDS) <= set(features) else "SP"
        first, short = layers[-1].end if layers else 0, name.rpartition(".")[2]
        layers.append(Layer(kind, short, features, first, name.startswith(_BUILT_IN)))
    columns, spans = label_columns(layers, path, reading, in_folder), []
    for name, layer in zip(names, layers):
        found = cas.select(name)
        for column in (column for column, its in columns.items() if its is layer):
            feature = layer.features[column - layer.first] if layer.features else ""
            spans += (_marked(each, feature, layer) for each in found)
        if layer not in columns.values():
            what = "Relations" if layer.kind == "RL" else "Spans"
            reading.notes.count(f"{what} of the layer {layer.name} left out", str(path), len(found))
    if others := [view.sofa.sofaID for view in cas.views if view.sofa.sofaID != "_InitialView"]:
        reading.notes.count(f"Views left out ({listing(others)})", str(path), len(others))
    starts = [each.begin for each in cas.select(_SENTENCE)] if _SENTENCE in types.features else []
    pass_ = Pass(str(path), spans, submitted=bool(spans))
    text = cas.sofa_string
    # With their own text, the spans are not counted in any other way.
    pass_.spans = [span._replace(text=text[span.start : span.end]) for span in spans]
    return Entry(text, [pass_], {"file": path.name}, sentences=starts)


def _load(xml: str, types: dict[str, dict[str, None]], path: Any) -> Any:
    cassis = from_extra("cassis")
    try:
        with warnings.catch_warnings(action="ignore"):  # about types that mark no text
            system = cassis.TypeSystem()
            for name in types.keys() - {each.name for each in system.get_types(built_in=True)}:
                made = system.create_type(name)
                for feature in types[name]:
                    system.create_feature(made, feature, "uima.cas.String")
            cas = cassis.load_cas_from_xmi(xml, system, lenient=True)
    except Exception as error:  # cassis passes on whatever a damaged file causes
        raise InputError(
            f"{path} is not UIMA CAS XMI, or is damaged ({error!r}). Export it again."
        ) from None
    if cas.sofa_string is None:
        raise InputError(f"{path} holds no text (cas:Sofa). Export it as UIMA CAS XMI.")
    return cas


def _marked(annotation: Any, feature: str, layer: Layer) -> Marked:
    """A custom layer with no feature has its name as the label."""
    feature += "_" * (feature in ("type", "self"))  # as cassis renames them
    value = annotation[feature] if feature else "" if layer.built_in else layer.name
    labels = value if isinstance(value, list) else [value]
    return Marked(annotation.begin, annotation.end, tool_labels(filter(None, labels)))
