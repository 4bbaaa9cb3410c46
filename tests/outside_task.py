"""A task from another package: the language of each word in text that mixes several."""

from spacy_partial import TagStage, Task, register_task


@register_task
class LanguageTask(Task):
    """Gives each word its language, in `doc.spans["partial_language_output"]`."""

    name = "language"
    factory = "word_language"
    noun, instruction = "language", "Give the language of every word"

    def __init__(self) -> None:
        self.stages = (TagStage("language", "languages"),)
