"""Only a task's own module may know which task it is. All other code asks the task."""

import ast
import inspect
import re
from pathlib import Path

import pytest

import spacy_partial
from spacy_partial.tasks import TASKS

PACKAGE = Path(spacy_partial.__file__).parent
MODULES = {
    name: Path(inspect.getfile(type(task)))
    for task in TASKS.values()
    for name in (task.name, task.factory)
}
NAMES = frozenset(MODULES)
CLASSES = {type(task).__name__: task for task in TASKS.values()}
# These are also kinds of mark, of question or of a tool's record, attributes and columns' roles.
HOMONYMS = {"tag", "span", "relation"}
OTHER_SENSE = re.compile(r"\b(kind|role|roles|attribute|get\('type'\))$")
# A format may say which tasks it can hold: here, in which of WebAnno's layers.
HELD_BY_FORMATS = {"formats/exports/webanno.py": "_USUAL_LAYERS"}
# Not tasks, but what people write above a column of labels.
HEADINGS = {"_LABEL_HEADINGS": []}
COLLECTIONS = (ast.Tuple, ast.List, ast.Set)


def constants_of(trees):
    """What each name that is set at the top of a module stands for."""
    constants = {}
    for node in (node for tree in trees for node in tree.body):
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            for target in getattr(node, "targets", None) or [node.target]:
                constants.setdefault(ast.unparse(target), []).append(node.value)
    return constants


def names_in(node, constants):
    """The task names that an expression spells out, by itself or through constants."""
    if isinstance(node, ast.Constant):
        return NAMES & {node.value}
    if isinstance(node, ast.Attribute) and node.attr in ("name", "factory"):
        task = CLASSES.get(ast.unparse(node.value))
        return {getattr(task, node.attr)} if task else set()
    parts = []
    if isinstance(node, ast.Name):
        parts = constants.get(node.id, [])
        constants = {**constants, node.id: []} if parts else constants
    elif isinstance(node, COLLECTIONS):
        parts = node.elts
    elif isinstance(node, ast.Starred):
        parts = [node.value]
    elif isinstance(node, ast.Call) and ast.unparse(node.func) in ("set", "frozenset", "tuple"):
        parts = node.args
    return set().union(*(names_in(part, constants) for part in parts))


def comparisons(tree, constants):
    """Each line that tells tasks apart, with the names that it uses."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Compare):
            values = subjects = [node.left, *node.comparators]
        elif isinstance(node, ast.Match):
            patterns = (part for case in node.cases for part in ast.walk(case.pattern))
            values = [part.value for part in patterns if isinstance(part, ast.MatchValue)]
            subjects = [node.subject]
        elif isinstance(node, ast.Dict):
            values, subjects = list(filter(None, node.keys)), []
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("fromkeys"):
            values, subjects = node.args[:1], []
        else:
            continue
        found = set().union(*(names_in(value, constants) for value in values))
        if isinstance(node, ast.Dict):  # a table of tasks has no other keys
            is_other_sense = not all(names_in(key, constants) for key in values)
        else:
            is_other_sense = any(OTHER_SENSE.search(ast.unparse(subject)) for subject in subjects)
        if found and not (found <= HOMONYMS and is_other_sense):
            yield node.lineno, found


def script_comparisons(source):
    """The lines of JavaScript that name a task at all, or test the task against any literal."""
    lines = []
    for number, line in enumerate(source.splitlines(), 1):
        code = re.sub(r"^\s*(/\*|\*).*|(^|\s)//.*", "", line)
        named = {*re.findall(r"[\"'`](\w+)[\"'`]", code), *re.findall(r"[{,] *(\w+):", code)}
        if named & (NAMES - HOMONYMS) or re.search(
            r"task *[!=]==? *[\"'`]|[\"'`] *[!=]==? *[\w.]*task\b|(switch *|includes)\([\w.]*task\)"
            r"|(?<!label_sets)\[[\w.]*task\]",
            code,
        ):
            lines.append(number)
    return lines


def test_no_module_compares_the_name_of_another_modules_task():
    trees = {path: ast.parse(path.read_text("utf-8")) for path in PACKAGE.rglob("*.py")}
    shared, faults = constants_of(trees.values()), []
    for path, tree in trees.items():
        name, local = path.relative_to(PACKAGE).as_posix(), constants_of([tree])
        exempt = [table.lineno for table in local.get(HELD_BY_FORMATS.get(name), ())]
        faults += [
            f"{name}:{line} {sorted(found)}"
            for line, found in comparisons(tree, shared | local | HEADINGS)
            if line not in exempt and any(MODULES[each] != path for each in found)
        ]
    assert not faults


def test_the_page_compares_no_task_name():
    scripts = {path.name: path.read_text("utf-8") for path in PACKAGE.rglob("*.js")}
    assert "main.js" in scripts
    assert not {name: at for name, text in scripts.items() if (at := script_comparisons(text))}


@pytest.mark.parametrize(
    ("source", "is_caught"),
    [
        ("task == 'ner'", True),
        ("'tag' != pipe.task.name", True),
        ("task.name == 'relation'", True),
        ("name in ('tag', 'other')", True),
        ("meta.factory == 'partial_tagger'", True),
        ("task.name == SegmentTask.name", True),
        ("A = ('ner',)\nB = frozenset([*A])\ntask in B", True),
        ("match task:\n  case 'x' | 'srl': pass", True),
        ("{'chunk': 1, 'other': 2}[task]", True),
        ("{'tag': 1}.get(task)", True),
        ("dict.fromkeys(['temporal'], 1)", True),
        ("mark.kind in ('tag', 'srl')", True),
        ("mark.kind in ('tag', 'span')", False),
        ("{'tag': 'TAG', 'pos': 'POS'}", False),
        ("Format(read, holds=('ner', 'chunk'))", False),
        ("pipe.task.name == store.task", False),
    ],
)
def test_a_planted_comparison_is_caught(source, is_caught):
    tree = ast.parse(source)
    assert any(comparisons(tree, constants_of([tree]))) == is_caught


def test_a_planted_comparison_is_caught_in_javascript():
    caught = [
        'if (state.task === "tag") draw();',
        'const linked = ["srl", "temporal"];',
        'const nouns = { chunk: "chunk" };',
        "const noun = NOUNS[state.task];",
        "switch (task) {",
    ]
    harmless = ['if (kind === "tag") draw(); // as in "ner"', 'el("small", state.task);']
    assert script_comparisons("\n".join(caught + harmless)) == [1, 2, 3, 4, 5]
