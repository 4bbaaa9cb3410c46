"""The papers' studies. Run one from the clone with `python -m studies.NAME`.

`spacy_partial.experiments` offers the three folders under their earlier names too. So their modules
import one another relatively, and `spacy_partial` by its full name.
"""
