"""The page in headless Chromium."""

import random
import time
from collections import Counter

import pytest
from annotator.browsing import Tab, chromium
from annotator.folders import Site, make_folder, span
from annotator.harbour import LABELS, news
from playwright.sync_api import expect

from spacy_partial import Mark
from spacy_partial.annotator.drafts import Drafts

TEXT = "Old Ines Harlow sailed the Grey Heron to Port Selden"
SHORT = "Mo sang and rowed"


@pytest.fixture(scope="module")
def browser():
    with chromium() as context:
        yield context


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a folder in a tab. `asked` has the arguments of `Site.question` for each question."""
    sites = []

    def open_folder(lines, *asked, reads=False, **sources):
        sites.append(site := Site(make_folder(tmp_path, lines, **sources)))
        if asked:
            site.ask(*(site.question(*each) for each in asked))
        else:
            site.trainer.work(["questions"])
        link = next(iter(site.api.people.links.values()), "")
        return Tab(browser, site.serve() + link, reads), site

    yield open_folder
    for page in browser.pages:
        page.close()
    for site in sites:
        site.stop()


def taken_back(tab, site):
    """The marks of the last answer, which is undone."""
    marks = site.marks()
    tab.press("u")
    return [mark for mark in marks if mark not in site.marks()]


def test_a_span_is_saved_with_the_edges_that_were_set(opened):
    tab, site = opened([TEXT], ("Harlow", "span", "SHIP"), labels="PERSON,SHIP")
    name = [span(TEXT, "Ines Harlow", "PERSON")]
    for view, within, part in [
        ("k", ".current .line", "Ines Harlow"),
        ("k", ".passage", "nes Harlow "),
        ("q", ".passage", " Ines Harlow "),
    ]:
        tab.press(view)
        tab.drag(part, within, backwards=view == "q")
        tab.button("1")
        assert taken_back(tab, site) == name
        tab.press("Escape")
    tab.swipe("Grey Heron")
    tab.press("y")
    assert taken_back(tab, site) == [span(TEXT, "Grey Heron", "SHIP")]
    tab.press("Escape e")
    tab.drag("Ines Harlow")
    tab.press("1 2 Enter")
    assert taken_back(tab, site) == [span(TEXT, "Ines Harlow", "PERSON", "SHIP")]
    tab.press("Escape")
    for key in ("ArrowRight", "ArrowRight", "ArrowLeft", "Shift+ArrowLeft", "1"):
        tab.button(key)
    assert taken_back(tab, site) == [span(TEXT, "Ines Harlow sailed", "PERSON")]

    tab.press("c")
    tab.click("Grey")
    tab.press("2 Shift+ArrowRight 1")
    tab.click("Port")
    tab.button("Shift+ArrowRight")
    tab.press("1 2 Enter")
    assert site.marks()[:2] == [
        span(TEXT, "Grey Heron", "PERSON"),
        span(TEXT, "Port Selden", "SHIP"),
    ]


def test_each_verdict_makes_its_mark_and_a_contradiction_is_asked_about(opened):
    tab, site = opened([TEXT], ("Ines",), ("sailed",), labels="PERSON,SHIP")
    tab.press("ArrowRight 1")
    assert tab.drawn() == [(4, 15, "PERSON")]
    for keys, kind in [("n", "outside"), ("Shift+N", "reject")]:
        tab.press(keys)
        assert taken_back(tab, site) == [span(TEXT, "sailed", kind=kind)]
    tab.press("s")
    assert taken_back(tab, site) == []
    before = site.marks()
    tab.press("Shift+ArrowLeft 2")
    assert "Ines Harlow\u2069” is PERSON" in tab.text("dialog")
    tab.press("Escape")
    assert (site.marks(), tab.notice[:9]) == (before, "Not saved")
    tab.press("2 Enter")
    assert site.marks() == [span(TEXT, "Harlow sailed", "SHIP")]
    tab.reload()
    tab.press("u")
    assert site.marks() == before
    tab.press("Shift+U")
    assert site.marks() == [span(TEXT, "Harlow sailed", "SHIP")]


def test_either_needs_a_label_and_outlasts_further_editing(opened):
    tab, site = opened([TEXT], ("Ines", "span", "SHIP"), ("Old",), labels="PERSON,SHIP")
    tab.press("e Enter")
    assert (site.marks(), tab.notice[:9]) == ([], "Not saved")
    tab.press("1 e ArrowRight Enter")
    [either] = site.marks()
    assert either.options == (span(TEXT, "Ines", "PERSON"), span(TEXT, "Ines Harlow", "PERSON"))
    tab.press("c")
    tab.drag("Grey Heron")
    tab.press("e Enter")
    assert "press each label" in tab.notice
    tab.press("1 2")
    tab.drag("Port Selden")
    tab.press("2 Enter")
    assert site.marks()[:3] == [
        either,
        span(TEXT, "Grey Heron", "PERSON", "SHIP"),
        span(TEXT, "Port Selden", "SHIP"),
    ]


def test_nothing_is_answered_unseen(opened):
    tab, site = opened(news(30), labels=LABELS, reads=True)
    keyboard, store = tab.page.keyboard, site.trainer.store
    tab.press("d")
    tab.page.locator('button[data-key="Enter"]').dblclick(delay=40)
    tab.wait()
    assert len(store.answers()) == 1
    keyboard.press("Enter")
    time.sleep(0.25)
    keyboard.press("Enter")
    tab.wait()
    assert len(store.answers()) == 2

    stalled, shown = [], tab.passage
    tab.page.route("**/api/complete", lambda route: stalled.append(route), times=1)
    for _ in range(4):
        keyboard.press("Enter")
        tab.page.wait_for_timeout(150)
    assert (tab.notice, tab.passage) == ("Saving…", shown)
    stalled[0].continue_()
    tab.wait()
    assert [store.passage(entry.passage).text for entry in store.answers()[2:]] == [shown]
    assert tab.notice.startswith("Saved")


def test_half_a_passage_is_a_draft(opened):
    tab, site = opened([TEXT], ("Ines",), labels="PERSON,SHIP")
    tab.press("c")
    tab.drag("Grey Heron")
    tab.press("2")
    for keys in ("Escape c", "p q c", "h Enter", ""):
        tab.press(keys) if keys else tab.reload()
        assert (tab.drawn(), site.marks()) == ([(27, 37, "SHIP")], [])
    tab.press("Enter")
    assert site.marks() == [span(TEXT, "Grey Heron", "SHIP"), span(TEXT, TEXT, kind="complete")]
    assert tab.text(".history .badge") == ""


def test_a_question_about_a_whole_sentence(opened):
    text = "we left at dawn. then the petrel met the old pilot boat."
    tab, site = opened([text], (text[17:], "sentence"), labels="SHIP")
    assert tab.passage == text[17:]
    tab.press("1 u ArrowRight ArrowRight 1")
    tab.reload()
    tab.press("Enter")
    expected = [span(text, "petrel", "SHIP"), span(text, text[17:], kind="complete")]
    assert taken_back(tab, site) == expected
    assert tab.drawn() == [(26, 32, "SHIP")]


def test_markup_and_emoji_are_text_and_a_search_says_what_it_found(opened):
    text = (
        "👩‍👩‍👧 𠮷 <img src=x onerror=alert(1)> <b>Ines Harlow</b> sailed to 🇳🇴Velmor🚢 on Mondays"
    )
    tab, site = opened([text], ("sailed",), labels="<i>WHO</i>,PORT")
    assert tab.passage == text
    assert {"👩‍👩‍👧", "🇳🇴"} <= set(tab.page.locator(".passage .cell").all_text_contents())
    tab.type("/", "ines harlow")
    tab.press("1")
    assert site.marks() == [span(text, "Ines Harlow", "<i>WHO</i>")]
    assert tab.notice.startswith("Saved")
    assert "not found" not in tab.notice
    tab.type("/", "Tarnholm")
    assert tab.notice == "Tarnholm was not found in the texts."
    tab.press("q c")
    tab.click("Velmor")
    tab.press("2 w")
    tab.drag("Monday")
    tab.type("l", "<u>DAY")
    assert tab.page.locator("body :is(img, i, u)").count() == 0
    tab.press("Enter")
    assert site.marks()[1:3] == [span(text, "Velmor", "PORT"), span(text, "Monday", "<u>DAY")]


def test_right_to_left_text_and_a_keyboard_that_is_not_latin(opened):
    text = "Petrel הספינה של דנה לוי יצאה מהנמל"
    tab, site = opened([text], ("דנה",), labels="PERSON", lang="he")
    assert tab.point("Petrel")[0] > tab.point("הספינה")[0] > tab.point("מהנמל")[0]
    tab.press_on_layout("ל", "KeyK")
    assert tab.point("של", within=".line")[0] > tab.point("לוי", within=".line")[0]
    tab.press("ArrowLeft")
    tab.press_on_layout("ט", "KeyY")
    assert site.marks() == [span(text, "דנה לוי", "PERSON")]
    tab.press_on_layout("г", "KeyU")
    assert site.marks() == []
    tab.drag("לוי יצאה")
    tab.press_on_layout("&", "Digit1")  # as in France
    assert site.marks() == [span(text, "לוי יצאה", "PERSON")]


def test_japanese_is_divided_into_words(opened):
    text = "𠮷田は港を出た"
    tab, site = opened([text], ("田", "boundary"), task="segment", lang="ja")
    tab.button("n")
    assert taken_back(tab, site) == [Mark("boundary", 1, 2, ("no",))]
    tab.press("c ArrowRight Space Space")
    tab.drag("出た")
    tab.click("を")
    tab.press("Enter")
    assert sorted(site.marks()) == [
        span(text, w, kind="word") for w in ["𠮷田", "は", "港", "を", "出た"]
    ]


def complete(link=None):
    return span(SHORT, SHORT, kind="complete", link=link)


@pytest.mark.parametrize(
    ("sources", "keys", "expected"),
    [
        (
            {"task": "chunk", "labels": "NP,VP"},
            "1 2 u ArrowRight Shift+ArrowRight Shift+ArrowRight 2",
            [span(SHORT, "Mo", "NP"), span(SHORT, "sang and rowed", "VP"), complete()],
        ),
        (
            {"task": "tag", "labels": "N,V,C"},
            "1 2 ArrowRight e 1 2 Enter Enter 3",
            [span(SHORT, w, *t, kind="tag") for w, t in zip(SHORT.split(), ["N", "V", "C", "NV"])],
        ),
        (
            {"task": "srl", "labels": "ARG0,ARG1"},
            "ArrowRight Space End Space Home 1 ArrowUp Home 2 Home Backspace",
            [
                *(span(SHORT, verb, kind="predicate") for verb in ("sang", "rowed")),
                span(SHORT, "Mo", "ARG0", kind="role", link="rowed"),
                *map(complete, (None, "sang", "rowed")),
            ],
        ),
        (
            {"task": "temporal"},
            "Space ArrowRight Space End Space 1 2 1 ArrowUp o ArrowUp Backspace",
            [
                *(span(SHORT, word, kind="event") for word in ("Mo", "sang", "rowed")),
                span(SHORT, "sang", "BEFORE", kind="relation", link="rowed"),
                complete(),
            ],
        ),
        (
            {"task": "span,relation", "labels": "A,B", "relations": "LED"},
            "1 Shift+2 Shift+ArrowRight 2 End 1 Space Home 1",
            [
                *(span(SHORT, *each) for each in [("Mo", "A"), ("Mo", "B"), ("Mo sang", "B")]),
                span(SHORT, "rowed", "A"),
                span(SHORT, "rowed", "LED", kind="relation", link="Mo"),
                *[complete()] * 2,
            ],
        ),
    ],
    ids=["chunk", "tag", "srl", "temporal", "nested relation"],
)
def test_annotating_a_passage_completely(opened, sources, keys, expected):
    tab, site = opened([SHORT], **sources)
    tab.press(f"c {keys} Enter")
    assert Counter(taken_back(tab, site)) == Counter(expected)
    tab.press("Enter")  # undo brought the work back
    assert Counter(site.marks()) == Counter(expected)


def test_no_to_a_proposed_role_denies_only_that_role(opened):
    asked = ("Mo", "argument", "ARG1", "sang")
    tab, site = opened([SHORT], asked, task="srl", labels="ARG0,ARG1")
    for key, labels, kind in [("n", ["ARG1"], "reject"), ("o", [], "outside")]:
        tab.press(key)
        assert taken_back(tab, site) == [span(SHORT, "Mo", *labels, kind=kind, link="sang")]


def test_a_relation_is_asked_and_answered_in_either_direction(opened):
    line = {"text": TEXT, "ner": [[4, 15, "PERSON"], [27, 37, "SHIP"]]}
    asked = ("Ines Harlow", "relation", "OWNS (reversed)", "Grey Heron", 1)
    tab, site = opened([line], asked, task="relation", relations="OWNS,SAILS")
    assert tab.text("h1") == "Is Grey Heron OWNS Ines Harlow?"
    for key, (source, label, target), kind in [
        ("y", ("Grey Heron", ["OWNS"], "Ines Harlow"), "relation"),
        ("n", ("Grey Heron", ["OWNS"], "Ines Harlow"), "reject"),
        ("2", ("Ines Harlow", ["SAILS"], "Grey Heron"), "relation"),
        ("o", ("Ines Harlow", [], "Grey Heron"), "reject"),
    ]:
        tab.button(key)
        assert taken_back(tab, site) == [span(TEXT, source, *label, kind=kind, link=target)]


@pytest.mark.parametrize(
    ("sources", "later"),
    [({"task": "srl", "labels": "ARG0"}, "argument"), ({"task": "temporal"}, "relation")],
    ids=["srl", "temporal"],
)
def test_roles_and_orders_are_soon_asked_of_raw_text(opened, sources, later):
    places = [f"{a} {b}" for a in ("in", "near", "off", "past") for b in "ABCDEFGHIJ"]
    tab, site = opened([f"Mo sang and rowed {place}" for place in places], **sources)
    for _ in range(15):
        tab.press("y" if tab.text(".passage .asked") in ("sang", "rowed") else "n")
    site.trainer.work()
    tab.press("s " * 6)
    assert later in [entry.question["kind"] for entry in site.trainer.store.answers()[15:]]


def test_two_tabs_have_different_questions_after_a_restart(opened, browser):
    one, site = opened(news(60), labels=LABELS)
    two = Tab(browser, site.url)
    site.stop()
    site.thread.join()
    for tab in (one, two):
        expect(tab.page.locator("#alarm")).to_contain_text("does not answer")
        tab.page.keyboard.press("s")
    site.api = Site(site.folder).api
    site.serve(site.port)
    for _ in range(3):
        for tab in (one, two):
            tab.wait()
        assert one.passage != two.passage
        for tab in (one, two):
            tab.press("s")
    assert len({str(entry.question) for entry in site.trainer.store.answers()}) == 8


def test_history_finds_changes_and_withdraws_an_answer_and_labels_are_merged(opened):
    other = "The Petrel left"
    asked = [("Ines",), ("Petrel",)]
    tab, site = opened([TEXT, other], *asked, labels="PERSON,SHIP,BOAT", annotators="ann,bo")
    site.call("answer", question=site.question("Selden"), verdict="yes", labels=["SHIP"], me="bo")
    tab.press("1 3 h")
    rows = tab.page.locator(".history li")
    for key, wanted, count in [("b", "ann", 2), ("/", "grey heron", 1), ("l", "SHIP", 0)]:
        tab.type(key, wanted)
        assert rows.count() == count
    tab.press("Escape ArrowDown Enter")
    assert (tab.text(".passage .asked"), tab.drawn()) == ("Ines", [(46, 52, "SHIP")])
    tab.press("ArrowRight 1")
    name = span(TEXT, "Ines Harlow", "PERSON", by="ann")
    assert site.marks()[:2] == [span(TEXT, "Selden", "SHIP", by="bo"), name]
    rows.nth(3).click()
    tab.press("Backspace")
    assert (site.marks()[0], tab.text(".history .badge")) == (name, "changedwithdrawn")
    tab.press("ArrowUp Backspace")
    assert site.marks()[0] == span(TEXT, "Ines", "PERSON", by="ann")
    tab.press("u u g ArrowDown ArrowDown")
    tab.type("m", "SHIP")
    assert "1 mark of 1 answer, in 1 passage" in tab.text("dialog")
    tab.press("Enter")
    assert site.marks()[1:] == [name, span(other, "Petrel", "SHIP", by="ann")]
    assert tab.text(".label-list") == "PERSON1 markSHIP2 marks"


def test_a_dispute_is_counted_and_then_settled_in_review(opened):
    tab, site = opened([TEXT], ("Old",), labels="PERSON,SHIP", annotators="ann,bo", overlap=1)
    site.call("answer", question=site.question("Ines"), verdict="yes", labels=["SHIP"], me="bo")
    tab.press("q")
    assert (tab.text(".passage .asked"), tab.drawn()) == ("Ines", [])
    tab.press("1 p")
    assert "ann and bo10%0%" in tab.text(".team")
    tab.press("r")
    site.trainer.work(["review"])
    expect(tab.page.locator(".rivals li")).to_have_count(2)
    tab.wait()
    tab.press("ArrowRight 1")
    assert site.marks() == [span(TEXT, "Ines Harlow", "PERSON", by="ann").as_answer("review")]


def boxes(marks):
    """What `Tab.drawn` should be for these marks."""
    words = {"span": "{}", "outside": "none", "reject": "not {}"}
    return sorted(
        {
            (*part[1:3], words[part.kind].format("|".join(part.labels) or "this") + "?" * unsure)
            for mark in marks
            for part, unsure in [(option, True) for option in mark.options] or [(mark, False)]
            if part.kind in words
        }
    )


WALK = [
    *["drag", "click", "1", "2", "ArrowRight", "Shift+ArrowLeft", "Shift+ArrowRight"] * 3,
    *["Enter", "Enter", "c", "u", "1", "2"] * 2,
    *["Shift+U", "Backspace", "Tab", "e", "w", "n", "Escape", "q", "k", "d", "h", "reload"],
]


@pytest.mark.parametrize(("task", "seed"), [("ner", 0), ("span", 1)])
def test_in_a_random_walk_the_marks_shown_are_the_marks_stored(opened, task, seed):
    lines = news(6, seed)
    tab, site = opened(lines, task=task, labels="A,B")
    rng, store, n_checked = random.Random(seed), site.trainer.store, 0
    numbers = {passage.text: number for number, passage in store.passages()}

    def standing(text):
        return [mark for _, mark in store.marks(numbers[text]).values()]

    for action in rng.choices(WALK, k=90):
        text, drawn, n_answers = tab.passage, tab.drawn(), len(store.answers_where("1"))
        is_whole, selected = bool(tab.text(".editor")), tab.text(".passage .asked")
        action = action if text else rng.choice(["Enter", "Backspace", "ArrowDown", "q", "u"])
        if action in ("drag", "click"):
            start = rng.randrange(len(text) - 15)
            getattr(tab, action)(text[start : start + rng.randint(5, 15)])
        elif action == "reload":
            tab.reload()
        else:
            tab.press(action)
        if tab.text("dialog"):
            tab.press(rng.choice(["Enter", "Escape"]))
        for entry in store.answers_where("1")[n_answers:]:
            assert store.passage(entry.passage).text == text
            given = [mark for _, mark in store.given(entry).values()]
            if is_whole:
                assert boxes(standing(text)) == drawn
            else:
                assert selected in [text[m.start : m.end] for m in given[0].options or given]
                assert given[0].labels == {"1": ("A",), "2": ("B",)}.get(action, given[0].labels)
            n_checked += 1
        if (text := tab.passage) and not tab.text(".was"):
            tab.page.evaluate('async () => (await import("./saving.js")).draftsSaved()')
            stored = standing(text)
            if tab.text(".editor .badge"):
                drafts = Drafts(store).of(None)
                assert tab.drawn() in [boxes(m for _, m in draft.marks) for draft in drafts]
            elif tab.text(".editor"):
                assert tab.drawn() == boxes(mark for mark in stored if mark.traits.claims)
            else:
                assert tab.drawn() == boxes(stored)
    assert n_checked >= 8
