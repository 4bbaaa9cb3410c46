import pytest
from spacy.tokens import Doc

from spacy_partial import Annotation, Contradiction, InputError
from spacy_partial.stages.corpus import encode_corpus
from spacy_partial.tasks import get_task

TEXT = "Dogs barked and cats fled"


def encode(annotation):
    return encode_corpus(get_task(annotation.task).stages[0], [annotation.doc], [annotation.marks])


def tags(annotation):
    problem = encode(annotation)
    structure = problem.structure
    possible = structure.possible(problem.evidence)
    return [{tag for tag, ok in zip(structure.labels, row) if ok} for row in possible]


@pytest.fixture
def a(english):
    return english(TEXT)


@pytest.fixture
def b(english):
    return english(TEXT)


def test_passes_for_different_labels_add_up(a, b):
    nouns = Annotation(a, "chunk").span(a[0], "NP").span(a[3], "NP").complete(labels="NP")
    verbs = Annotation(b, "chunk").span(b[1], "VP").span(b[4], "VP").complete(labels="VP")
    assert tags(nouns.merge(verbs)) == [{"U-NP"}, {"U-VP"}, {"O"}, {"U-NP"}, {"U-VP"}]


def test_merging_an_equal_pass_adds_nothing(a, b):
    first, second = (Annotation(doc, "chunk").span(doc[0], "NP").complete() for doc in (a, b))
    assert first.merge(second).marks == second.marks


def test_passes_may_differ_in_tokens_and_trailing_space(a):
    other = Doc(a.vocab, ["Dogs barked", "and", "cats fled"])
    merged = Annotation(a, "chunk").merge(Annotation(other, "chunk").span(other[2], "S"))
    assert tags(merged)[3:] == [{"B-S"}, {"L-S"}]


@pytest.mark.parametrize("flip", [False, True])
def test_a_span_that_a_complete_pass_lacks_is_a_disagreement(a, b, flip):
    passes = [Annotation(a, "chunk").complete(), Annotation(b, "chunk").span(b[3], "NP")]
    with pytest.raises(Contradiction, match="'cats'"):
        encode(passes[flip].merge(passes[not flip]))


@pytest.mark.parametrize(
    ("complete", "span", "tag"), [("person", "list", "O"), ("model", "list", "U-NP")]
)
def test_the_higher_source_wins_a_disagreement(a, b, complete, span, tag):
    merged = Annotation(a, "chunk", complete).complete()
    merged.merge(Annotation(b, "chunk", span).span(b[3], "NP"))
    assert tags(merged) == [{"O"}, {"O"}, {"O"}, {tag}, {"O"}]


def test_a_link_marks_its_events(a, b):
    links = Annotation(a, "temporal").relation(a[1], a[4], "BEFORE").complete()
    events = Annotation(b, "temporal").event(b[1]).event(b[4]).complete()
    assert tags(links.merge(events)) == [{"O"}, {"U-EVENT"}, {"O"}, {"O"}, {"U-EVENT"}]


def test_a_role_marks_its_predicate(a, b):
    roles = Annotation(a, "srl").role(a[1], a[0], "ARG0").complete()
    assert tags(roles.merge(Annotation(b, "srl").predicate(b[1])))[1] == {"U-PREDICATE"}


def test_a_link_to_an_event_that_a_complete_pass_lacks_is_a_disagreement(a, b):
    events = Annotation(a, "temporal").event(a[1]).complete()
    with pytest.raises(Contradiction, match="'fled'"):
        encode(events.merge(Annotation(b, "temporal").relation(b[1], b[4], "BEFORE")))


def test_another_text_or_task_is_refused(a, english):
    for other in (Annotation(english("Cats fled"), "chunk"), Annotation(a, "srl")):
        with pytest.raises(InputError, match="Cannot merge"):
            Annotation(a, "chunk").merge(other)
