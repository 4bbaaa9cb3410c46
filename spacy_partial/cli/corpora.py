"""Commands that make corpora."""

from pathlib import Path
from typing import Annotated

import typer

from ..files import unquoted_path
from . import options
from .options import say


def convert(
    inputs: Annotated[list[Path], typer.Argument(help="The files or folders to read.")],
    output: options.CorpusOutput,
    task: Annotated[
        str | None,
        typer.Option(
            help="chunk, ner, span, srl, temporal, tag or segment; ner,relation or span,relation "
            "for relations too. By default it is inferred from the data."
        ),
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(
            help="The format of the inputs, such as conll, table or prodigy. By default it is "
            "detected. An unknown name prints the list of formats."
        ),
    ] = None,
    lang: options.Lang = "en",
    unmarked: Annotated[
        str | None,
        typer.Option(
            help="What text without a label means. unknown: it may hold entities. outside: it "
            "holds none. submitted: it holds none in the documents that were annotated. outer, "
            "with --task span: only nested spans may be missing. The default depends on the format."
        ),
    ] = None,
    encoding: Annotated[str, typer.Option(help="The encoding of the inputs.")] = "utf-8",
    columns: Annotated[
        str | None,
        typer.Option(
            help="The columns of a conll file, such as _,word,tag,label. For a table: those with "
            "entities."
        ),
    ] = None,
    text: Annotated[
        Path | None, typer.Option(help="For props, propbank and matres: the files of texts.")
    ] = None,
    column: Annotated[
        str | None,
        typer.Option(
            help="For table and label-studio: the column of texts. For webanno: the layer or "
            "feature with the labels. For conllu tags: upos (the default) or xpos. For "
            "huggingface and doccano: the key of the tags or spans."
        ),
    ] = None,
    drop_contradictions: Annotated[
        bool,
        typer.Option("--drop-contradictions", help="List contradictory labels and leave them out."),
    ] = False,
    merge: Annotated[bool, typer.Option(help="Merge documents that have equal texts.")] = True,
    own_labels: Annotated[
        bool,
        typer.Option("--own-labels", help="Each input is complete only for the labels it uses."),
    ] = False,
    align: Annotated[
        str | None,
        typer.Option(
            help="For an export's span that ends inside a token: expand (the default), contract "
            "or strict."
        ),
    ] = None,
    overlaps: Annotated[
        str | None,
        typer.Option(help="For an export's overlapping spans: longest (the default) or either."),
    ] = None,
    offsets: Annotated[
        str | None,
        typer.Option(
            help="What an export's offsets count: characters, utf-16 or graphemes. By default "
            "this is detected."
        ),
    ] = None,
    source: Annotated[
        str | None, typer.Option(help="Who made the labels: person (the default), list or model.")
    ] = None,
    by: options.Names = None,
    label_names: Annotated[
        Path | None,
        typer.Option(help="For huggingface tags that are numbers: their names, one a line."),
    ] = None,
    quotes: options.Quotes = None,
    verbose: options.Verbose = False,
) -> None:
    """Turn labelled files into a corpus, and check it for contradictions."""
    from .. import formats
    from ..formats.base import Notes, pipeline_for
    from ..formats.converting.convert import convert_corpus

    notes = Notes(verbose)
    reading = formats.Reading(
        pipeline_for(task, lang, notes),
        task,
        unmarked,
        encoding,
        columns,
        text and unquoted_path(text),
        column,
        notes,
        align=align and align.lower(),
        overlaps=overlaps and overlaps.lower(),
        offsets=offsets and offsets.lower(),
        own_labels=own_labels,
        drop_contradictions=drop_contradictions,
        source=source and source.lower(),
        by=by or (),
        quotes=quotes,
        label_names=label_names and unquoted_path(label_names),
    )
    say(convert_corpus(list(map(unquoted_path, inputs)), format, reading, merge, output))


def split(
    corpus: options.Corpus,
    output: options.FolderOutput,
    dev: Annotated[
        str, typer.Option(help="Per cent of annotated documents for the dev set.")
    ] = "10",
    test: Annotated[
        str, typer.Option(help="Per cent of annotated documents for the test set.")
    ] = "0",
    task: Annotated[
        str | None, typer.Option(help="Only documents annotated for this task are held out.")
    ] = None,
    seed: options.Seed = 0,
    lang: options.Lang = "en",
) -> None:
    """Divide a corpus into train.spacy, dev.spacy and test.spacy, by document."""
    import numpy as np

    from ..workflows.shares import per_cent
    from ..workflows.splitting import write_split

    shares = {"dev": per_cent(dev, "--dev"), "test": per_cent(test, "--test")}
    say(write_split(corpus, output, shares, task, lang, np.random.default_rng(seed)))


def mask(
    corpus: options.Corpus,
    output: options.CorpusOutput,
    budget: Annotated[str, typer.Option(help="Per cent of the labels to keep.")],
    task: options.Task = None,
    scheme: Annotated[
        str,
        typer.Option(
            help="espa keeps a few labels in every sentence, and complete keeps all the labels of "
            "a few sentences. mentions keeps some spans and nothing else. strings keeps every "
            "mention of some names."
        ),
    ] = "espa",
    seed: options.Seed = 0,
    lang: options.Lang = "en",
) -> None:
    """Hide labels of a completely annotated corpus, to simulate partial annotation."""
    import numpy as np

    from ..workflows.masking import write_masked
    from ..workflows.shares import per_cent

    share, rng = per_cent(budget, "--budget"), np.random.default_rng(seed)
    say(write_masked(corpus, output, task, share, scheme.lower(), lang, rng))


def export(
    corpus: options.Corpus,
    output: Annotated[Path, typer.Option("--output", "-o", help="A file, or a folder for brat.")],
    format: Annotated[
        str,
        typer.Option(
            help="conll, huggingface, pairs, gliner, label-studio, doccano, prodigy or brat."
        ),
    ],
    task: Annotated[
        str | None,
        typer.Option(
            help="Such as ner, or span,relation. By default it is inferred from the data."
        ),
    ] = None,
    unknown: Annotated[
        str | None,
        typer.Option(
            help="outside writes unknown text as if it had no label, and skip leaves out the "
            "documents that have any. Default: keep it unknown, or stop if the format cannot."
        ),
    ] = None,
    by: Annotated[str | None, typer.Option(help="Write only this annotator's labels.")] = None,
    lang: options.Lang = "en",
) -> None:
    """Write a corpus in the format of another tool."""
    from ..formats.writing.export import export_corpus

    paths = unquoted_path(corpus), unquoted_path(output)
    say(export_corpus(*paths, format.lower(), task, unknown and unknown.lower(), by, lang))


COMMANDS = [convert, export, split, mask]
