site_name: spacy_partial
site_description: spaCy components that learn from partial annotation
strict: true
use_directory_urls: false # So that the built pages also open as plain files.

theme:
  name: material
  font: false # The site needs no network.
  features: [content.code.copy, navigation.indexes, navigation.tabs, search.highlight]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      # The anchors that GitHub makes, so that links also work in a clone.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

hooks: [scripts/docs_hooks.py]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            members_order: source
            merge_init_into_class: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - How-to guides:
      - how-to/index.md
      - Get labels:
          - how-to/term-list.md
          - how-to/reviewing.md
          - how-to/annotating.md
          - how-to/teams.md
          - how-to/asking.md
          - how-to/sources.md
      - Train and evaluate:
          - how-to/checking.md
          - how-to/encoders.md
          - how-to/adapting.md
          - how-to/distilling.md
          - how-to/self-training.md
          - how-to/sweep.md
      - Use the result:
          - how-to/predicting.md
          - how-to/shipping.md
          - how-to/exporting.md
          - how-to/scale.md
  - Reference:
      - reference/index.md
      - reference/glossary.md
      - reference/annotation.md
      - reference/training.md
      - Components:
          - reference/components/entities.md
          - reference/components/relations.md
          - reference/components/nested-spans.md
          - reference/components/chunker.md
          - reference/components/tagger.md
          - reference/components/segmenter.md
          - reference/components/roles.md
          - reference/components/temporal.md
      - Formats:
          - reference/formats/index.md
          - reference/formats/exports.md
          - reference/formats/sheets.md
          - reference/formats/datasets.md
          - reference/formats/relations.md
          - reference/formats/tags-words.md
          - reference/formats/roles-time.md
      - reference/python.md
      - reference/api.md
      - reference/workflows.md
      - reference/limits.md
      - reference/compatibility.md
  - Explanation:
      - explanation/method.md
      - explanation/results.md
      - explanation/results-partial.md
      - explanation/results-encoders.md
      - explanation/results-asking.md
      - explanation/results-tags-words.md
      - explanation/paper.md
      - explanation/information.md
