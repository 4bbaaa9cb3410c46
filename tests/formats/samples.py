"""A small file in each format that we parse ourselves, or check before a library does."""

import json

TEXT = "Ada Lind left Oslo"
WORDS = TEXT.split()

PUBTATOR = """7|t|Ada Lind left Oslo
7|a|Oslo froze. Bo met Cy.
7\t0\t8\tAda Lind\tPER\tP1
7\t14\t18\tOslo\tLOC\tL1
7\t19\t23\tOslo\tLOC\tL1
7\t31\t33\tBo\tPER\tP2
7\tKnows\tP1\tP2
7\tLeft\tP1\tL1

8|t|Fog
8|a|
"""

BIOC = """<?xml version="1.0" encoding="ISO-8859-1"?>
<!DOCTYPE collection SYSTEM "BioC.dtd">
<collection><document><id>7</id>
<passage><offset>0</offset><text>Zoë left Oslo</text>
<annotation id="a"><infon key="type">PER</infon><location offset="0" length="3"/></annotation>
<annotation id="b"><infon key="type">LOC</infon><location offset="10" length="4"/>
<text>Oslo</text></annotation></passage>
<passage><offset>15</offset><sentence><offset>15</offset><text>Bo &amp; Cy</text>
<annotation id="c"><infon key="type">PER</infon><location offset="20" length="2"/>
<text>Cy</text></annotation></sentence></passage>
<relation><infon key="type">Left</infon><node refid="b" role="Arg2"/><node refid="a" role="Arg1"/>
</relation></document></collection>
"""

XMI = """<?xml version="1.0" encoding="UTF-8"?>
<xmi:XMI xmlns:xmi="http://www.omg.org/XMI" xmlns:cas="http:///uima/cas.ecore"
 xmlns:my="http:///webanno/custom.ecore" xmi:version="2.0"
 xmlns:seg="http:///de/tudarmstadt/ukp/dkpro/core/api/segmentation/type.ecore">
<cas:NULL xmi:id="0"/>
<seg:Sentence xmi:id="2" sofa="1" begin="0" end="2"/>
<seg:Sentence xmi:id="3" sofa="1" begin="3" end="21"/>
<my:Thing xmi:id="4" sofa="1" begin="3" end="11" label="PER"/>
<my:Thing xmi:id="5" sofa="1" begin="17" end="21"/>
<my:Tie xmi:id="6" sofa="1" begin="17" end="21" Governor="4" Dependent="5" label="Left"/>
<cas:Sofa xmi:id="1" sofaNum="1" sofaID="_InitialView" sofaString="🙂 Ada Lind left Oslo"/>
<cas:View sofa="1" members="2 3 4 5 6"/>
</xmi:XMI>
"""


def _tagged(id, start, end, tag, *people, **more):
    makers = [{"annotator": name} for name in people]
    span = {"tagged_token_id": id, "start": start, "end": end, "value": TEXT[start:end]}
    return {**span, "tag": tag, "annotated_by": makers, **more}


LIGHTTAG = {
    "examples": [
        {
            "content": TEXT,
            "seen_by": [{"annotator": "ann"}],
            "annotations": [
                _tagged("a", 0, 8, "PER", "ann"),
                _tagged("b", 14, 18, "LOC", "ann", correct=True),
                _tagged("c", 9, 13, "LOC", "ann", correct=False),
                _tagged("d", 0, 3, "ORG", model_annotations=[{"name": "m"}]),
            ],
        }
    ],
    "relations": [
        {"id": 1, "tagged_token_id": "a", "parent_id": None},
        {"id": 2, "tagged_token_id": "b", "parent_id": 1, "relation_type": "Left"},
    ],
}

_SPANS = [{"start": 0, "end": 8, "label": "PER"}, {"start": 14, "end": 18, "label": "LOC"}]
_RESULT = {"id": "a", "type": "labels", "value": {"start": 0, "end": 8, "labels": ["PER"]}}
_PASSAGE = {"offset": 0, "text": TEXT, "infons": {}, "sentences": [], "relations": []}
_ANNOTATION = {"id": "a", "infons": {"type": "PER"}, "text": "Ada"}
BIOC_JSON = {
    "source": "log",
    "documents": [
        {
            "id": "7",
            "infons": {},
            "relations": [],
            "passages": [
                _PASSAGE
                | {"annotations": [_ANNOTATION | {"locations": [{"offset": 0, "length": 3}]}]}
            ],
        }
    ],
}
_CONLLU = "1 Ada _ PROPN NNP _ 2 nsubj _ _{}\n2 left _ VERB VBD _ 0 root _ _{}\n".replace(" ", "\t")
_CONLLU = "# text = Ada left\n" + _CONLLU

# The format, a file's name, the task, and the content as text or as JSON
SAMPLES = [
    ("conll", "a.conll", "ner", "-DOCSTART- O\n\nAda B-PER\nLind I-PER|O\nleft _\n\nOslo B-LOC\n"),
    ("conll", "a.csv", "ner", "Sentence #,Word,POS,Tag\n1,Ada,N,PER\n,left,V,O\n2,Fog,N,O\n"),
    ("conll", "a.tsv", "tag", "word\tpos\nAda\tNNP\nleft\tVBD|VBN\n"),
    ("conllu", "a.conllu", "tag", _CONLLU.format("", "")),
    ("up", "a.conllu", "srl", _CONLLU.format("\t_\tARG0", "\tleave.01\tV")),
    ("props", "a.props", "srl", "Ada - (A0*\nLind - *)\nleft leave (V*)\n"),
    ("slashed", "a.txt", "tag", "Ada/NNP left/VBD|VBN\n"),
    ("segmented", "a.txt", "segment", "舟歌 が 来た\n"),
    ("kytea", "a.txt", "segment", "舟-歌/名詞|が 来\n"),
    ("jsonl", "a.jsonl", "ner", {"text": TEXT, "tokens": WORDS, "ner": _SPANS, "meta": {"id": 1}}),
    ("strings", "a.jsonl", "ner", {"text": TEXT, "entities": [{"text": "Oslo", "label": "LOC"}]}),
    (
        "table",
        "a.tsv",
        "ner",
        f'text\tentities\n"{TEXT}"\tPER: Ada | Oslo (LOC)\nBo\t[(0, 2, "X")]\n',
    ),
    ("pairs", "a.json", "ner", [[TEXT, {"entities": [[0, 8, "PER"], _SPANS[1]]}]]),
    ("table", "a.csv", "ner", f"sentence,entity 1,label 1\n{TEXT},Ada; Oslo,PER; LOC\n"),
    (
        "pairs",
        "a.jsonl",
        "ner",
        {"text": TEXT, "annotation": {"entities": [{"span": [0, 3], "type": "PER"}]}},
    ),
    ("huggingface", "a.json", "ner", [[["Ada", "B-PER"], ["left", "O"]], [["Bo"], ["B-PER"]]]),
    ("huggingface", "b.jsonl", "ner", {"text": TEXT, "labels": "B-PER,I-PER,O,O"}),
    ("pairs", "a.py", "ner", f"DATA = [({TEXT!r}, {{'entities': [(0, 8, 'PER')]}})]\n"),
    ("huggingface", "a.jsonl", "ner", {"tokens": WORDS, "ner_tags": ["B-PER", "I-PER", "O", None]}),
    ("huggingface", "a.csv", "ner", "tokens,ner_tags\n['Ada' 'left'],B-PER O\n"),
    (
        "gliner",
        "a.json",
        "ner",
        [{"tokenized_text": WORDS, "ner": [[0, 1, "PER"]], "relations": []}],
    ),
    ("dygie", "a.json", "ner", {"sentences": [WORDS], "ner": [[[0, 1, "PER"]]], "relations": [[]]}),
    (
        "spert",
        "a.json",
        "ner",
        {"tokens": WORDS, "entities": [{"type": "X", "start": 0, "end": 2}]},
    ),
    ("pubtator", "a.txt", "ner", PUBTATOR),
    ("bioc", "a.xml", "ner", BIOC),
    ("bioc", "a.json", "ner", BIOC_JSON),
    ("xmi", "a.xmi", "ner", XMI),
    ("lighttag", "a.json", "ner", LIGHTTAG),
    ("prodigy", "a.jsonl", "ner", {"text": TEXT, "spans": _SPANS, "answer": "accept"}),
    ("doccano", "a.jsonl", "ner", {"id": 1, "text": TEXT, "label": [[0, 8, "PER"]]}),
    (
        "label-studio",
        "a.json",
        "ner",
        [{"data": {"text": TEXT}, "annotations": [{"result": [_RESULT]}]}],
    ),
    (
        "brat",
        "a.ann",
        "ner",
        "T1\tPER 0 3;4 8\tAda Lind\nT2\tLOC 14 18\tOslo\nR1\tLeft Arg1:T1 Arg2:T2\n",
    ),
    (
        "webanno",
        "a.tsv",
        "ner",
        "#FORMAT=WebAnno TSV 3.3\n#T_SP=custom.Thing|label\n\n#Text=Ada Lind\n"
        "1-1\t0-3\tAda\tPER[1]\n1-2\t4-8\tLind\tPER[1]\n",
    ),
    (
        "timeml",
        "a.tml",
        "temporal",
        '<TimeML><TEXT><EVENT eid="e1" eiid="i1">Go</EVENT> <EVENT eid="e2" eiid="i2">sing</EVENT>'
        '</TEXT><TLINK eventInstanceID="i1" relatedToEventInstance="i2" relType="DURING"/>'
        "</TimeML>",
    ),
]


def as_text(content):
    return content if isinstance(content, str) else json.dumps(content)
