import re

from spacy_partial.features.columns import expand
from spacy_partial.tasks import TASKS


def test_no_preset_has_english_word_classes_in_another_language():
    def with_classes(lang):
        return [
            template
            for task in TASKS.values()
            for stage in task.stages
            for template in expand(list(stage.features.presets), stage.features, lang)
            if re.search(r"\bgroup\b", template)
        ]

    assert with_classes("en")
    assert with_classes("de") == with_classes("xx") == []
