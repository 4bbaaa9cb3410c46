title: "spacy_partial"
description: >-
  Train spaCy components from partial annotation, and compare partial with complete annotation.
  Set a variable by naming the folder too: `spacy project run all . --vars.budget 30`.

vars:
  # The folder with the public corpora. Point it at a copy that you have.
  data: "assets"
  outputs: "outputs"
  # words; or words,tags and words,tags,syntax to read the corpus's own tags and parses too
  features: "words"
  # Per cent of the training labels to keep
  budget: 100
  # The sweep's sizes, in tokens, and its grid
  initial: 2000
  pool: 14000
  budgets: "10,20,30,40,50,60,70,80,90,100"
  repeats: 50
  jobs: 2
  # The tagger's column, upos or xpos; and the repeats of the ambiguity and adaptation studies
  column: "upos"
  trials: 5
  # The repeats of a simulated annotation loop
  simulations: 1
  loop_seeds: 3
  # Your own labelled file or folder. Without one, `own` takes the sample, and `espa` CoNLL-2000
  corpus: ""
  task: "chunk"
  lang: "en"
  # As for `spacy partial convert`, which decides where they are empty
  format: ""
  unmarked: ""
  # Its other options, without their dashes: "column=body encoding=cp1252"
  options: ""

directories: ["assets", "configs", "scripts", "studies"]

assets:
  - dest: "assets/conll2000/train.txt"
    url: "https://raw.githubusercontent.com/teropa/nlp/f89bc5a15b516208de1cfe2abe9692b7ed9a43e2/resources/corpora/conll2000/train.txt"
    checksum: "2e2f24e90e20fcb910ab2251b5ed8cd0"
    description: "CoNLL-2000 chunks, training set (Tjong Kim Sang and Buchholz 2000)"
  - dest: "assets/conll2000/test.txt"
    url: "https://raw.githubusercontent.com/teropa/nlp/f89bc5a15b516208de1cfe2abe9692b7ed9a43e2/resources/corpora/conll2000/test.txt"
    checksum: "56944df34be553b72a2a634e539a0951"
    description: "CoNLL-2000 chunks, test set"

workflows:
  demo: [demo-train, demo-chunk, demo-sweep, demo-entities]
  all: [verify, convert, train, evaluate]
  espa: [sweep]
  roles: [roles-verify, roles-convert, roles-train, roles-sweep]
  time: [time-verify, time-convert, time-train]
  paper-quick: [verify, convert, time-verify, time-convert, paper-verify, paper-sets, paper-quick-study]
  paper: [verify, convert, time-verify, time-convert, paper-verify, paper-sets, paper-study]
  tags: [tags-verify, tags-train]
  ambiguity: [tags-verify, ambiguity-study]
  words: [words-verify, words-train]
  adaptation: [words-verify, adaptation-study]
  entities: [verify, convert, entities-verify, entities-convert, entities-study]
  encoders: [verify, convert, entities-verify, entities-convert, encoders-study]
  frozen: [entities-verify, entities-convert, frozen-entities]
  frozen-others: [verify, convert, entities-verify, entities-convert, roles-verify, roles-convert, time-verify, time-convert, frozen-tasks]
  distilling: [entities-verify, entities-convert, distilling-study]
  relations: [relations-convert, relations-study, relations-sweep]
  relations-frozen: [relations-convert, relations-frozen-study]
  nested: [nested-convert, nested-study, nested-sweep]
  nested-frozen: [nested-convert, nested-frozen-study]
  cost: [entities-verify, entities-convert, cost-study]
  noisy: [noisy-verify, noisy-convert, noisy-sparse-study]
  noisy-frozen: [noisy-verify, noisy-convert, noisy-frozen-study]
  asking: [verify, convert, asking-chunks]
  asking-others: [roles-verify, roles-convert, asking-roles, time-verify, asking-time]
  loop: [entities-verify, entities-convert, loop-sparse-study]
  loop-frozen: [entities-verify, entities-convert, loop-frozen-study]
  stopping: [verify, convert, time-verify, time-convert, paper-verify, paper-sets, stopping-study]
  own: [own-convert, own-train, own-evaluate]

commands:
  - name: demo-train
    help: "Train a chunker on the partly labelled sample"
    script:
      - "python -m spacy partial convert assets/sample/train.conll --output ${vars.outputs}/demo/train.spacy --task chunk"
      - "python -m spacy partial convert assets/sample/dev.conll --output ${vars.outputs}/demo/dev.spacy --task chunk"
      - "python -m spacy train configs/chunk.cfg --paths.train ${vars.outputs}/demo/train.spacy --paths.dev ${vars.outputs}/demo/dev.spacy --output ${vars.outputs}/demo"

  - name: demo-chunk
    help: "Chunk a sentence"
    script:
      - "python scripts/show_chunks.py ${vars.outputs}/demo/model-best The old ferry will leave the harbour after lunch."
    deps: ["${vars.outputs}/demo/model-best"]

  - name: demo-sweep
    help: "Write a small ESPA report from the sample's complete sentences"
    script:
      - "python -m spacy partial convert assets/sample/test.conll --output ${vars.outputs}/demo/complete.spacy --task chunk"
      - "python scripts/draw_sets.py ${vars.outputs}/demo/complete.spacy ${vars.outputs}/demo --tokens 60 700"
      - "python -m spacy partial sweep --initial ${vars.outputs}/demo/initial.spacy --pool ${vars.outputs}/demo/pool.spacy --test ${vars.outputs}/demo/dev.spacy --output ${vars.outputs}/demo/espa --budgets 20,40,60,80,100 --repeats 4"
    deps: ["${vars.outputs}/demo/dev.spacy"]

  - name: demo-entities
    help: "Learn entities from a list of 15 names and 20 short reports, and find them in a new text"
    script:
      - "python -m spacy partial match assets/sample/harbour/names.csv assets/sample/harbour/reports --output ${vars.outputs}/demo/entities/corpus.spacy"
      - "python -m spacy partial split ${vars.outputs}/demo/entities/corpus.spacy --dev 20 --output ${vars.outputs}/demo/entities"
      - "python -m spacy train configs/ner.cfg --paths.train ${vars.outputs}/demo/entities/train.spacy --paths.dev ${vars.outputs}/demo/entities/dev.spacy --output ${vars.outputs}/demo/entities"
      - "python scripts/show_entities.py ${vars.outputs}/demo/entities/model-best Captain Nils Ferrow said that the Petrel will leave for Holmsund on Friday."

  - name: download
    help: "Download all the public corpora that are missing, and check their SHA-256"
    script:
      - "python scripts/verify_assets.py \"${vars.data}\" assets/manifests/chunks.tsv assets/manifests/roles.tsv assets/manifests/time.tsv assets/manifests/paper.tsv assets/manifests/tags.tsv assets/manifests/words.tsv assets/manifests/entities.tsv assets/manifests/noisy.tsv assets/manifests/relations.tsv assets/manifests/nested.tsv --download"

  - name: verify
    help: "Check CoNLL-2000's SHA-256"
    script:
      - "python scripts/verify_assets.py \"${vars.data}\" assets/manifests/chunks.tsv"

  - name: convert
    help: "Convert CoNLL-2000"
    script:
      - "python -m spacy partial convert \"${vars.data}/conll2000/train.txt\" --format conll --output ${vars.outputs}/chunks/complete.spacy --task chunk"
      - "python -m spacy partial convert \"${vars.data}/conll2000/test.txt\" --format conll --output ${vars.outputs}/chunks/test.spacy --task chunk"
    deps: ["${vars.data}/conll2000/train.txt", "${vars.data}/conll2000/test.txt"]
    outputs: ["${vars.outputs}/chunks/complete.spacy", "${vars.outputs}/chunks/test.spacy"]

  - name: train
    help: "Train a chunker on `budget` per cent of CoNLL-2000's tags"
    script:
      - "python -m spacy partial mask ${vars.outputs}/chunks/complete.spacy --output ${vars.outputs}/chunks/known.spacy --budget ${vars.budget}"
      - "python -m spacy partial split ${vars.outputs}/chunks/known.spacy --output ${vars.outputs}/chunks"
      - "python -m spacy partial config ${vars.outputs}/chunks/config.cfg --task chunk --features ${vars.features}"
      - "python -m spacy train ${vars.outputs}/chunks/config.cfg --paths.train ${vars.outputs}/chunks/train.spacy --paths.dev ${vars.outputs}/chunks/dev.spacy --output ${vars.outputs}/chunks"
    deps: ["${vars.outputs}/chunks/complete.spacy"]
    outputs: ["${vars.outputs}/chunks/model-best"]

  - name: evaluate
    help: "Score the chunker on CoNLL-2000's test set"
    script:
      - "python -m spacy partial evaluate ${vars.outputs}/chunks/model-best ${vars.outputs}/chunks/test.spacy --output ${vars.outputs}/chunks/scores.json"
    deps: ["${vars.outputs}/chunks/model-best", "${vars.outputs}/chunks/test.spacy"]

  - name: sweep
    help: "Compare complete annotation with ESPA on your `corpus`, or on CoNLL-2000. Resumes if interrupted"
    script:
      - "python scripts/prepare_corpus.py espa ${vars.outputs}/espa --data \"${vars.data}\" --tokens ${vars.initial} ${vars.pool} --corpus \"${vars.corpus}\" --task ${vars.task} --lang ${vars.lang} --format \"${vars.format}\" --unmarked \"${vars.unmarked}\" --options \"${vars.options}\""
      - "python -m spacy partial sweep --task ${vars.task} --lang ${vars.lang} --initial ${vars.outputs}/espa/initial.spacy --pool ${vars.outputs}/espa/pool.spacy --test ${vars.outputs}/espa/test.spacy --output ${vars.outputs}/espa --budgets ${vars.budgets} --repeats ${vars.repeats} --features ${vars.features} --jobs ${vars.jobs}"

  - name: roles-verify
    help: "Check the SHA-256 of PropBank's EWT roles, and of their words"
    script:
      - "python scripts/verify_assets.py \"${vars.data}\" assets/manifests/roles.tsv"

  - name: roles-convert
    help: "Convert EWT's dev set to train on, and its test set"
    script:
      - "python -m spacy partial convert \"${vars.data}/propbank_ewt\" --format props --text \"${vars.data}/ud_english_ewt/en_ewt-ud-dev.conllu\" --output ${vars.outputs}/roles/complete.spacy"
      - "python -m spacy partial convert \"${vars.data}/propbank_ewt\" --format props --text \"${vars.data}/ud_english_ewt/en_ewt-ud-test.conllu\" --output ${vars.outputs}/roles/test.spacy"
    outputs: ["${vars.outputs}/roles/complete.spacy", "${vars.outputs}/roles/test.spacy"]

  - name: roles-train
    help: "Train and score a role labeller on `budget` per cent of the roles"
    script:
      - "python -m spacy partial mask ${vars.outputs}/roles/complete.spacy --output ${vars.outputs}/roles/known.spacy --budget ${vars.budget}"
      - "python -m spacy partial split ${vars.outputs}/roles/known.spacy --output ${vars.outputs}/roles"
      - "python -m spacy partial config ${vars.outputs}/roles/config.cfg --task srl --features ${vars.features}"
      - "python -m spacy train ${vars.outputs}/roles/config.cfg --paths.train ${vars.outputs}/roles/train.spacy --paths.dev ${vars.outputs}/roles/dev.spacy --output ${vars.outputs}/roles"
      - "python -m spacy partial evaluate ${vars.outputs}/roles/model-best ${vars.outputs}/roles/test.spacy --output ${vars.outputs}/roles/scores.json"
    deps: ["${vars.outputs}/roles/complete.spacy", "${vars.outputs}/roles/test.spacy"]

  - name: roles-sweep
    help: "Compare a random half of the roles with half of the predicates complete"
    script:
      - "python scripts/draw_sets.py ${vars.outputs}/roles/complete.spacy ${vars.outputs}/roles/half --documents 3 2000"
      - "python -m spacy partial sweep --initial ${vars.outputs}/roles/half/initial.spacy --pool ${vars.outputs}/roles/half/pool.spacy --test ${vars.outputs}/roles/test.spacy --output ${vars.outputs}/roles/half --budgets 50 --repeats 10"
    deps: ["${vars.outputs}/roles/complete.spacy", "${vars.outputs}/roles/test.spacy"]

  - name: time-verify
    help: "Check the SHA-256 of MATRES and its texts"
    script:
      - "python scripts/verify_assets.py \"${vars.data}\" assets/manifests/time.tsv"

  - name: time-convert
    help: "Convert MATRES: TimeBank and AQUAINT to train on, and Platinum to test on"
    script:
      - "python -m spacy partial convert \"${vars.data}/matres/timebank.txt\" \"${vars.data}/matres/aquaint.txt\" --format matres --text \"${vars.data}/tempeval3\" --output ${vars.outputs}/time/complete.spacy"
      - "python -m spacy partial convert \"${vars.data}/matres/platinum.txt\" --format matres --text \"${vars.data}/tempeval3\" --output ${vars.outputs}/time/test.spacy"
    outputs: ["${vars.outputs}/time/complete.spacy", "${vars.outputs}/time/test.spacy"]

  - name: time-train
    help: "Train and score temporal relations on `budget` per cent of the labels"
    script:
      - "python -m spacy partial mask ${vars.outputs}/time/complete.spacy --output ${vars.outputs}/time/known.spacy --budget ${vars.budget}"
      - "python -m spacy partial split ${vars.outputs}/time/known.spacy --output ${vars.outputs}/time"
      - "python -m spacy partial config ${vars.outputs}/time/config.cfg --task temporal --features ${vars.features}"
      - "python -m spacy train ${vars.outputs}/time/config.cfg --paths.train ${vars.outputs}/time/train.spacy --paths.dev ${vars.outputs}/time/dev.spacy --output ${vars.outputs}/time"
      - "python -m spacy partial evaluate ${vars.outputs}/time/model-best ${vars.outputs}/time/test.spacy --output ${vars.outputs}/time/scores.json"
    deps: ["${vars.outputs}/time/complete.spacy", "${vars.outputs}/time/test.spacy"]

  - name: paper-verify
    help: "Check the SHA-256 of the PropBank sample and TimeBank-Dense"
    script:
      - "python scripts/verify_assets.py \"${vars.data}\" assets/manifests/paper.tsv"

  - name: paper-sets
    help: "Make the paper's initial sets and pools. Needs the propbank extra"
    script:
      - "python scripts/draw_sets.py ${vars.outputs}/chunks/complete.spacy ${vars.outputs}/chunks --tokens 2000 14000"
      - "python -m spacy partial convert \"${vars.data}/ptb_sample/propbank/prop.txt\" --format propbank --text \"${vars.data}/ptb_sample/treebank.zip\" --output ${vars.outputs}/roles/wsj.spacy"
      - "python scripts/draw_sets.py ${vars.outputs}/roles/wsj.spacy ${vars.outputs}/roles --documents 100 600 --large 6"
      - "python -m spacy partial convert \"${vars.data}/matres/timebank.txt\" --format matres --text \"${vars.data}/tempeval3\" --output ${vars.outputs}/time/timebank.spacy"
      - "python -m spacy partial convert \"${vars.data}/matres/aquaint.txt\" --format matres --text \"${vars.data}/tempeval3\" --output ${vars.outputs}/time/aquaint.spacy"
      - "python scripts/draw_sets.py ${vars.outputs}/time/timebank.spacy ${vars.outputs}/time --listed \"${vars.data}/timebank_dense/TimebankDense.full.txt\""
    deps: ["${vars.outputs}/chunks/complete.spacy"]
    outputs: ["${vars.outputs}/chunks/pool.spacy", "${vars.outputs}/roles/pool.spacy", "${vars.outputs}/time/pool.spacy"]

  - name: paper-quick-study
    help: "Draw the paper's figures roughly: 5 budgets, 3 repeats"
    script:
      - "python -m studies.information_figures ${vars.outputs}/paper-quick --trials 100"
      - "python -m studies.paper_study ${vars.outputs} ${vars.outputs}/paper-quick --budgets 20,40,60,80,100 --repeats 3 --jobs ${vars.jobs}"

  - name: paper-study
    help: "Draw the paper's figures 3, 4, 6, 7 and 8. Resumes if interrupted"
    script:
      - "python -m studies.information_figures ${vars.outputs}/paper"
      - "python -m studies.paper_study ${vars.outputs} ${vars.outputs}/paper --budgets ${vars.budgets} --repeats ${vars.repeats} --jobs ${vars.jobs}"

  - name: tags-verify
    help: "Check the SHA-256 of UD English EWT and GENIA"
    script:
      - "python scripts/verify_assets.py \"${vars.data}\" assets/manifests/tags.tsv"

  - name: tags-train
    help: "Train and score a tagger on EWT's `column`"
    script:
      - "python -m spacy partial convert \"${vars.data}/ud_english_ewt/en_ewt-ud-train.conllu\" --task tag --column ${vars.column} --output ${vars.outputs}/tags/train.spacy"
      - "python -m spacy partial convert \"${vars.data}/ud_english_ewt/en_ewt-ud-dev.conllu\" --task tag --column ${vars.column} --output ${vars.outputs}/tags/dev.spacy"
      - "python -m spacy partial convert \"${vars.data}/ud_english_ewt/en_ewt-ud-test.conllu\" --task tag --column ${vars.column} --output ${vars.outputs}/tags/test.spacy"
      - "python -m spacy train configs/tag.cfg --paths.train ${vars.outputs}/tags/train.spacy --paths.dev ${vars.outputs}/tags/dev.spacy --output ${vars.outputs}/tags"
      - "python -m spacy partial evaluate ${vars.outputs}/tags/model-best ${vars.outputs}/tags/test.spacy --output ${vars.outputs}/tags/scores.json"

  - name: ambiguity-study
    help: "Compare ways to learn from GENIA's ambiguous tags"
    script:
      - "python -m spacy partial convert \"${vars.data}/genia_pos/GENIAtrain.pos\" --format slashed --output ${vars.outputs}/genia/train.spacy"
      - "python -m spacy partial convert \"${vars.data}/genia_pos/GENIAtest.pos\" --format slashed --output ${vars.outputs}/genia/test.spacy"
      - "python -m studies.ambiguity ${vars.outputs}/genia/train.spacy ${vars.outputs}/genia/test.spacy ${vars.outputs}/ambiguity --trials ${vars.trials} --written \"${vars.data}/genia_pos/GENIAtrain.pos\""

  - name: words-verify
    help: "Check the SHA-256 of the Japanese and Chinese treebanks"
    script:
      - "python scripts/verify_assets.py \"${vars.data}\" assets/manifests/words.tsv"

  - name: words-train
    help: "Train a segmenter on Japanese GSD's dev file, and score it on its test file"
    script:
      - "python -m spacy partial convert \"${vars.data}/ud_japanese_gsd_r2.6/ja_gsd-ud-dev.conllu\" --task segment --lang ja --output ${vars.outputs}/words/complete.spacy"
      - "python -m spacy partial convert \"${vars.data}/ud_japanese_gsd_r2.6/ja_gsd-ud-test.conllu\" --task segment --lang ja --output ${vars.outputs}/words/gsd-test.spacy"
      - "python -m spacy partial split ${vars.outputs}/words/complete.spacy --output ${vars.outputs}/words"
      - "python -m spacy partial config ${vars.outputs}/words/config.cfg --task segment --lang ja"
      - "python -m spacy train ${vars.outputs}/words/config.cfg --paths.train ${vars.outputs}/words/train.spacy --paths.dev ${vars.outputs}/words/dev.spacy --output ${vars.outputs}/words"
      - "python -m spacy partial evaluate ${vars.outputs}/words/model-best ${vars.outputs}/words/gsd-test.spacy --output ${vars.outputs}/words/scores.json"

  - name: adaptation-study
    help: "Adapt a segmenter from Japanese GSD to the Modern corpus with a word list"
    script:
      - "python -m spacy partial convert \"${vars.data}/ud_japanese_gsd_r2.6/ja_gsd-ud-dev.conllu\" \"${vars.data}/ud_japanese_gsd_r2.6/ja_gsd-ud-test.conllu\" --task segment --lang ja --output ${vars.outputs}/words/gsd.spacy"
      - "python -m spacy partial convert \"${vars.data}/ud_japanese_modern/ja_modern-ud-test.conllu\" --task segment --lang ja --output ${vars.outputs}/words/modern.spacy"
      - "python -m studies.adaptation ${vars.outputs}/words/gsd.spacy ${vars.outputs}/words/modern.spacy ${vars.outputs}/adaptation --repeats ${vars.trials}"

  - name: entities-verify
    help: "Check the SHA-256 of BC5CDR, WikiGold and Universal NER"
    script:
      - "python scripts/verify_assets.py \"${vars.data}\" assets/manifests/entities.tsv"

  - name: entities-convert
    help: "Convert the entity corpora"
    script:
      - "python -m studies.entity_corpora \"${vars.data}\" ${vars.outputs}"

  - name: entities-study
    help: "Train on positive-only annotation, beside spaCy's ner. Resumes if interrupted"
    script:
      - "python -m studies.entity_study \"${vars.data}\" ${vars.outputs}"

  - name: encoders-study
    help: "Train the CNN beside spaCy's ner, and a transformer"
    script:
      - "python -m studies.entity_study \"${vars.data}\" ${vars.outputs} --runs chunks-cnn chunks-spacy chunks-transformer mentions-20-transformer"

  - name: relations-convert
    help: "Check and convert CoNLL04 and SciERC"
    script:
      - "python scripts/verify_assets.py \"${vars.data}\" assets/manifests/relations.tsv"
      - "python -m spacy partial convert \"${vars.data}/conll04/train_triples.json\" \"${vars.data}/conll04/dev_triples.json\" --task ner,relation --output ${vars.outputs}/conll04/train.spacy"
      - "python -m spacy partial convert \"${vars.data}/conll04/test_triples.json\" --task ner,relation --output ${vars.outputs}/conll04/test.spacy"
      - "python -m spacy partial convert \"${vars.data}/scierc/train.json\" \"${vars.data}/scierc/dev.json\" --task span,relation --output ${vars.outputs}/scierc/train.spacy"
      - "python -m spacy partial convert \"${vars.data}/scierc/test.json\" --task span,relation --output ${vars.outputs}/scierc/test.spacy"

  - name: relations-study
    help: "Train the sparse model on all of the relations, and on half. Resumes if interrupted"
    script:
      - "python -m studies.accuracy_study \"${vars.data}\" ${vars.outputs} --model sparse --seeds 0 --runs conll04-all conll04-half conll04-half-closed scierc-all scierc-half scierc-half-closed"

  - name: relations-sweep
    help: "Compare partial with complete annotation of CoNLL04's relations"
    script:
      - "python scripts/draw_sets.py ${vars.outputs}/conll04/train.spacy ${vars.outputs}/conll04 --tokens 2000 28000"
      - "python -m spacy partial sweep --task relation --initial ${vars.outputs}/conll04/initial.spacy --pool ${vars.outputs}/conll04/pool.spacy --test ${vars.outputs}/conll04/test.spacy --output ${vars.outputs}/conll04/espa --budgets 10,30,50,70,100 --repeats 40 --jobs ${vars.jobs}"

  - name: relations-frozen-study
    help: "Train the frozen model on all of the relations"
    script:
      - "python -m studies.accuracy_study \"${vars.data}\" ${vars.outputs} --model frozen --seeds 0 --runs conll04-all scierc-all"

  - name: nested-convert
    help: "Check and convert GENIA and GermEval 2014. Their dev sets are used for training"
    script:
      - "python scripts/verify_assets.py \"${vars.data}\" assets/manifests/nested.tsv"
      - "python -m spacy partial convert \"${vars.data}/genia_nested/dev.jsonlines\" --task span --output ${vars.outputs}/genia-nested/train.spacy"
      - "python -m spacy partial convert \"${vars.data}/genia_nested/test.jsonlines\" --task span --output ${vars.outputs}/genia-nested/test.spacy"
      - "python -m spacy partial convert \"${vars.data}/germeval2014/NER-de-dev.tsv\" --task span --lang de --format conll --columns _,word,label,label --output ${vars.outputs}/germeval/train.spacy"
      - "python -m spacy partial convert \"${vars.data}/germeval2014/NER-de-test.tsv\" --task span --lang de --format conll --columns _,word,label,label --output ${vars.outputs}/germeval/test.spacy"

  - name: nested-study
    help: "Train the sparse model on all of the spans and on half, beside spaCy's spancat. Resumes if interrupted"
    script:
      - "python -m studies.accuracy_study \"${vars.data}\" ${vars.outputs} --model sparse --seeds 0 --runs genia-nested-all genia-nested-half genia-nested-half-closed germeval-all germeval-half germeval-half-closed"
      - "python -m studies.accuracy_study \"${vars.data}\" ${vars.outputs} --model spancat --seeds 0 --runs genia-nested-all germeval-all"

  - name: nested-sweep
    help: "Compare partial with complete annotation of GENIA's spans"
    script:
      - "python scripts/draw_sets.py ${vars.outputs}/genia-nested/train.spacy ${vars.outputs}/genia-nested --tokens 2000 14000"
      - "python -m spacy partial sweep --task span --initial ${vars.outputs}/genia-nested/initial.spacy --pool ${vars.outputs}/genia-nested/pool.spacy --test ${vars.outputs}/genia-nested/test.spacy --output ${vars.outputs}/genia-nested/espa --budgets 10,30,50,70,100 --repeats 10 --jobs ${vars.jobs}"

  - name: nested-frozen-study
    help: "Train the frozen model on all of the spans"
    script:
      - "python -m studies.accuracy_study \"${vars.data}\" ${vars.outputs} --model frozen --seeds 0 --runs genia-nested-all germeval-all"

  - name: noisy-verify
    help: "Check the SHA-256 of the corpora with several sources"
    script:
      - "python scripts/verify_assets.py \"${vars.data}\" assets/manifests/entities.tsv assets/manifests/noisy.tsv"

  - name: noisy-convert
    help: "Convert them, with a name for each source"
    script:
      - "python -m studies.noisy_corpora \"${vars.data}\" ${vars.outputs}/noisy"

  - name: noisy-sparse-study
    help: "Combine and review them, and train the sparse model"
    script:
      - "python -m studies.noisy_study ${vars.outputs}/noisy/crowd consensus robustness training"
      - "python -m studies.noisy_study ${vars.outputs}/noisy/bc5cdr consensus robustness budget"
      - "python -m studies.noisy_study ${vars.outputs}/noisy/ncbi consensus robustness"
      - "python -m studies.noisy_study ${vars.outputs}/noisy/wikigold review"

  - name: noisy-frozen-study
    help: "Train the frozen model on their consensus"
    script:
      - "python -m studies.noisy_study ${vars.outputs}/noisy/bc5cdr training --model frozen"
      - "python -m studies.noisy_study ${vars.outputs}/noisy/ncbi training --model frozen"
      - "python -m studies.noisy_study ${vars.outputs}/noisy/wikigold training --model frozen --encoder"

  - name: frozen-entities
    help: "Train the frozen model on three entity corpora, from all their labels and from a few. Resumes if interrupted"
    script:
      - "python -m studies.accuracy_study \"${vars.data}\" ${vars.outputs}"

  - name: frozen-tasks
    help: "Train the frozen model on a term list, chunks, roles and event order"
    script:
      - "python -m studies.accuracy_study \"${vars.data}\" ${vars.outputs} --seeds 0 --runs bc5cdr-terms chunks-all chunks-tenth roles time"

  - name: asking-chunks
    help: "Simulate the annotation loop on CoNLL-2000. Resumes if interrupted"
    script:
      - "python -m studies.simulation ${vars.outputs}/chunks/complete.spacy ${vars.outputs}/chunks/test.spacy ${vars.outputs}/asking/chunks --repeats ${vars.simulations}"

  - name: loop-sparse-study
    help: "Simulate an hour of annotating entities, from no labels. Resumes if interrupted"
    script:
      - "python -m studies.simulation ${vars.outputs}/wikigold/train.spacy ${vars.outputs}/wikigold/test.spacy ${vars.outputs}/loop/sparse/wikigold --model sparse --repeats ${vars.loop_seeds}"
      - "python -m studies.simulation ${vars.outputs}/uner/train.spacy ${vars.outputs}/uner/test.spacy ${vars.outputs}/loop/sparse/uner --model sparse --repeats ${vars.loop_seeds}"
      - "python -m studies.simulation ${vars.outputs}/bc5cdr/train.spacy ${vars.outputs}/bc5cdr/test.spacy ${vars.outputs}/loop/sparse/bc5cdr --model sparse --repeats ${vars.loop_seeds}"
      - "python -m studies.simulation.minutes_figure ${vars.outputs}/loop"

  - name: loop-frozen-study
    help: "The same with the frozen model"
    script:
      - "python -m studies.simulation ${vars.outputs}/wikigold/train.spacy ${vars.outputs}/wikigold/test.spacy ${vars.outputs}/loop/frozen/wikigold --model frozen --repeats ${vars.loop_seeds}"
      - "python -m studies.simulation ${vars.outputs}/uner/train.spacy ${vars.outputs}/uner/test.spacy ${vars.outputs}/loop/frozen/uner --model frozen --repeats ${vars.loop_seeds}"
      - "python -m studies.simulation ${vars.outputs}/bc5cdr/train.spacy ${vars.outputs}/bc5cdr/test.spacy ${vars.outputs}/loop/frozen/bc5cdr --model frozen --repeats ${vars.loop_seeds}"
      - "python -m studies.simulation.minutes_figure ${vars.outputs}/loop"

  - name: asking-roles
    help: "Simulate the annotation loop on EWT's roles"
    script:
      - "python -m studies.simulation ${vars.outputs}/roles/complete.spacy ${vars.outputs}/roles/test.spacy ${vars.outputs}/asking/roles --repeats ${vars.simulations}"

  - name: asking-time
    help: "Simulate the annotation loop on MATRES: ask about TimeBank, and test on AQUAINT"
    script:
      - "python -m spacy partial convert \"${vars.data}/matres/timebank.txt\" --format matres --text \"${vars.data}/tempeval3\" --output ${vars.outputs}/time/timebank.spacy"
      - "python -m spacy partial convert \"${vars.data}/matres/aquaint.txt\" --format matres --text \"${vars.data}/tempeval3\" --output ${vars.outputs}/time/aquaint.spacy"
      - "python -m studies.simulation ${vars.outputs}/time/timebank.spacy ${vars.outputs}/time/aquaint.spacy ${vars.outputs}/asking/time --repeats ${vars.simulations}"

  - name: stopping-study
    help: "Compare the planner's stopping point with the best one, on the paper's three tasks"
    script:
      - "python -m studies.simulation ${vars.outputs}/chunks/pool.spacy ${vars.outputs}/chunks/test.spacy ${vars.outputs}/stopping/chunks --stopping ${vars.outputs}/chunks/initial.spacy --repeats 10"
      - "python -m studies.simulation ${vars.outputs}/roles/pool.spacy ${vars.outputs}/roles/rest.spacy ${vars.outputs}/stopping/roles --stopping ${vars.outputs}/roles/initial.spacy --repeats 10"
      - "python -m studies.simulation ${vars.outputs}/time/pool.spacy ${vars.outputs}/time/aquaint.spacy ${vars.outputs}/stopping/time --stopping ${vars.outputs}/time/initial.spacy --repeats 10"

  - name: cost-study
    help: "Measure the accuracy and costs of our models and their peers. Resumes if interrupted"
    script:
      - "python benchmarks/cost.py ${vars.outputs}/wikigold"

  - name: distilling-study
    help: "Distil a frozen model of 200 BC5CDR sentences into a sparse one"
    script:
      - "python -m studies.distilling_study ${vars.outputs}/bc5cdr"

  - name: own-convert
    help: "Convert your own `corpus`, and hold out dev and test sets"
    script:
      - "python scripts/prepare_corpus.py own ${vars.outputs}/own --corpus \"${vars.corpus}\" --task ${vars.task} --lang ${vars.lang} --format \"${vars.format}\" --unmarked \"${vars.unmarked}\" --options \"${vars.options}\""
      - "python -m spacy partial split ${vars.outputs}/own/corpus.spacy --output ${vars.outputs}/own --test 10"

  - name: own-train
    help: "Train on your own corpus"
    script:
      - "python -m spacy partial config ${vars.outputs}/own/config.cfg --task ${vars.task} --lang ${vars.lang} --features ${vars.features}"
      - "python -m spacy train ${vars.outputs}/own/config.cfg --paths.train ${vars.outputs}/own/train.spacy --paths.dev ${vars.outputs}/own/dev.spacy --output ${vars.outputs}/own"
    deps: ["${vars.outputs}/own/train.spacy", "${vars.outputs}/own/dev.spacy"]

  - name: own-evaluate
    help: "Score on the held-out part of your own corpus"
    script:
      - "python -m spacy partial evaluate ${vars.outputs}/own/model-best ${vars.outputs}/own/test.spacy --output ${vars.outputs}/own/scores.json"
    deps: ["${vars.outputs}/own/model-best", "${vars.outputs}/own/test.spacy"]
