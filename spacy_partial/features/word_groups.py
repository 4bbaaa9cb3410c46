"""Rough word classes, which let a small corpus generalise without a tagger.

`word_group` knows English function words and endings. `casing` stands for it in other languages.
Saved models depend on these groups, so a change needs a new column name.
"""

_CLOSED_CLASSES = {
    "be": "be am is are was were been being 'm 're get gets got gotten getting",
    "have": "have has had having 've",
    "do": "do does did",
    "modal": "will would shall should can could may might must 'll 'd ca wo",
    "negation": "not n't never",
    "person": "i we you he she they me us him them who someone anyone everyone people",
    "thing": "it this that these those which what something anything everything nothing",
    "possessive": "my our your his her its their whose",
    "determiner": "a an the some any no every each another all both",
    "conjunction": "and but or",
    "subordinator": "if because although though unless whether since",
    "place": "in at on near inside outside around under over between here there where",
    "preposition": "of for from with about into onto as like through against without",
    "when": "when while before after until till during once",
    "time": """
        now then today tonight tomorrow yesterday ago soon already again always often still yet
        recently currently later earlier ever sometimes time times minute minutes hour hours day
        days week weeks weekend month months year years morning afternoon evening night monday
        tuesday wednesday thursday friday saturday sunday january february march april june july
        august september october november december
    """,
    "to": "to",
    "by": "by",
}
_GROUPS = {word: group for group, words in _CLOSED_CLASSES.items() for word in words.split()}
_ENDINGS = ("ing", "ed", "en", "ly", "ion", "ment", "al", "s")


def word_group(word: str) -> str:
    if group := _GROUPS.get(word.lower()):
        return group
    if not word[0].isalpha():
        return casing(word)
    ending = next((ending for ending in _ENDINGS if word.lower().endswith(ending)), None)
    return f"-{ending}" if ending and len(word) > 3 else casing(word)


def casing(word: str) -> str:
    if not word[0].isalpha():
        return "number" if word[0].isdigit() else "symbol"
    return "capital" if word[0].isupper() else "plain"
