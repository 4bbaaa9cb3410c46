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
from .passes import Entry, Link, Marked, Pass, tool_labels
from .webanno import Layer, label_columns, usual_feature

_BUILT_IN = "de.tudarmstadt.ukp.dkpro.core.api."
_SENTENCE = f"{_BUILT_IN}segmentation.type.Sentence"
_NO_LAYERS = (
    f"{_BUILT_IN}segmentation.",
    f"{_BUILT_IN}metadata.",
    "uima.",
    "de.tudarmstadt.ukp.clarin.",
)
_PLACE = {"begin", "end", "sofa"}
_ENDS = ("Governor", "Dependent")  # a relation's source and target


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

    def layers(self) -> dict[str, Layer]:
        layers, first = {}, 0
        for name, features in self.features.items():
            if not name.startswith(_NO_LAYERS):
                kind = "RL" if features.keys() >= set(_ENDS) else "SP"
                short, built_in = name.rpartition(".")[2], name.startswith(_BUILT_IN)
                layers[name] = Layer(kind, short, list(features), first, built_in)
                first = layers[name].end
        return layers


def parse(path: Path, reading: Reading, in_folder: bool = False) -> Iterator[Entry]:
    is_zip = path.suffix.lower() == ".zip"
    return (_entry(file, reading, in_folder or is_zip) for file in _files(path))


def _files(path: Path) -> Iterator[Any]:
    if path.suffix.lower() != ".zip":
        yield path
        return
    found = False
    for member in zipped(path):
        if member.suffix.lower() == ".xmi":
            found = True
            yield member
        elif member.suffix.lower() == ".zip":
            raise InputError(
                f"{path} holds the archive {member.name}, and archives within archives are not "
                "opened. Unpack it, and name the folder of the annotations that you want."
            )
    if not found:
        raise InputError(f"{path} holds no .xmi file. Export the documents as UIMA CAS XMI.")


def _all_layers(first: Path, reading: Reading) -> list[Layer]:
    paths = [path for path in reading.files if path.suffix.lower() in (".xmi", ".xml", ".zip")]
    layers: list[Layer] = []
    for file in (file for path in paths or [first] for file in _files(path)):
        read_xml(file, reading.encoding, types := _Types())
        layers += types.layers().values()
    return layers


def _entry(path: Any, reading: Reading, in_folder: bool) -> Entry:
    types = _Types()
    cas = _load(read_xml(path, reading.encoding, types), types.features, path)
    layers, text = types.layers(), cas.sofa_string
    columns = label_columns(list(layers.values()), _all_layers, path, reading, in_folder)
    pass_ = Pass(str(path))
    for name, layer in layers.items():
        for column in (column for column, its in columns.items() if its is layer):
            feature = layer.features[column - layer.first] if layer.features else ""
            for each in cas.select(name):
                # With its own text, a span is not counted in any other way.
                labels, covered = _labels(each, feature, layer), text[each.begin : each.end]
                pass_.spans.append(
                    Marked(each.begin, each.end, labels, covered, id=str(each.xmiID))
                )
    ids = {span.id for span in pass_.spans}
    for name, layer in layers.items():
        left_out = [] if layer in columns.values() else cas.select(name)
        if layer.kind == "RL":
            feature = usual_feature(
                layer._replace(features=[f for f in layer.features if f not in _ENDS])
            )
            links = [
                Link(each[_ENDS[0]], each[_ENDS[1]], _labels(each, feature, layer))
                for each in left_out
            ]
            left_out = [link for link in links if not ids.issuperset(link[:2])]
            if len(left_out) < len(links):
                pass_.links = (pass_.links or []) + [
                    link for link in links if ids.issuperset(link[:2])
                ]
        what = "Relations" if layer.kind == "RL" else "Spans"
        reading.notes.count(f"{what} of the layer {layer.name} left out", str(path), len(left_out))
    if others := [view.sofa.sofaID for view in cas.views if view.sofa.sofaID != "_InitialView"]:
        reading.notes.count(f"Views left out ({listing(others)})", str(path), len(others))
    starts = [each.begin for each in cas.select(_SENTENCE)] if _SENTENCE in types.features else []
    pass_.submitted = bool(pass_.spans)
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


def _labels(annotation: Any, feature: str, layer: Layer) -> tuple[str, ...]:
    """A custom layer with no feature has its name as the label."""
    feature += "_" * (feature in ("type", "self"))  # as cassis renames them
    value = annotation[feature] if feature else "" if layer.built_in else layer.name
    labels = value if isinstance(value, list) else [value]
    return tool_labels(filter(None, labels))
