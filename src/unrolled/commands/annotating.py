"""Commands that help with labelling."""

from pathlib import Path
from typing import Annotated

import typer

from unrolled.commands import options
from unrolled.commands.options import AsJson, Changes, Cores, Encoding, Format, Model
from unrolled.errors import InputError, UserError
from unrolled.saved.folders import model_kind
from unrolled.tasks.kind import kinds_answering, teachable_kinds

Count = Annotated[int, typer.Option("--number", "-n", min=1, max=100_000, help="How many.")]


def suggest(
    model: Model,
    pool: Annotated[list[Path], typer.Argument(help="Unlabelled text: files, folders or globs.")],
    number: Count = 100,
    out: Annotated[Path, typer.Option(help="A new folder for the files.")] = Path("suggestions"),
    known: Annotated[
        list[Path] | None, typer.Option(help="Labelled files that its study has not read.")
    ] = None,
    names: Annotated[
        Path | None, typer.Option(help="A table of names and types, to add to the guesses.")
    ] = None,
    form: Format = None,
    encoding: Encoding = "utf-8",
    changes: Changes = None,
    cores: Cores = 1,
) -> None:
    """Pick the texts most worth labelling, and write them with the model's guesses.

    The files are for Label Studio, doccano and Prodigy, and for classification a spreadsheet.

    unrolled suggest best/mine/ner inputs/text -n 100 --out round-1
    """
    from unrolled.annotating.suggest import Suggester, answer_of, remember, write_for_tools
    from unrolled.data.tokenizer import unit_of
    from unrolled.data.word_list import WordList
    from unrolled.embeddings.layer_cache import LayerCache
    from unrolled.pipeline.graph import CACHE
    from unrolled.storage import replacing_folder
    from unrolled.tasks.loading import load_scorer
    from unrolled.tasks.reading.loose_files import LooseFiles
    from unrolled.tasks.task_data import home_of

    for_tools = kinds_answering("spans", "label", "labels")  # which have no form for words' labels
    kind = model_kind(model, tuple(name for name in teachable_kinds() if name in for_tools))
    home = home_of(model)
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(out, None, "exists, and may hold your corrections. Name another --out.")
    if names and kind not in kinds_answering("spans"):
        raise UserError("--names is for a model that finds spans. Leave it out.")
    if not (data := home.data()) and not known:
        options.say("warning: the model's study is not at hand. Give its labels with --known.")
    with options.device_for(model, cores) as device:
        loaded = load_scorer(model, device)
        rules = loaded.task.data.model_dump(include={"language", "tokenizing"}, exclude_none=True)
        unit = unit_of(loaded.task.data.language, rules.get("tokenizing", ()))
        listed = WordList(names, encoding, unit) if names else None
        given = options.data_options(changes, format=form, encoding=encoding)
        texts = LooseFiles.at(pool, "text", rules | given)
        asked = {"encoding": encoding}
        labelled = LooseFiles.for_task(known, loaded.task, asked).examples() if known else []
        cache = LayerCache(home.root / CACHE) if data else None
        suggester = Suggester(loaded, data, labelled, cache)
        picked = suggester.best(texts, number)
    met = ", ".join(f"{count:,} {what}" for what, count in (+suggester.counts).items())
    if not picked:
        raise InputError(pool[0], None, f"has nothing to suggest ({met or 'no text'}). Add text.")
    answers = [answer_of(one, suggester.predictor, listed) for one in picked]
    labels = list(dict.fromkeys([*loaded.labels, *(listed.types.values() if listed else ())]))
    with replacing_folder(out) as partial:
        column = getattr(loaded.task.data, "label_column", None)
        several = kind in kinds_answering("labels")
        write_for_tools(partial, answers, labels, several, column, suggester.by_chance)
    if data and not suggester.by_chance:
        remember(data, home.root, picked)
    words = sum(len(one.words) for one in picked)
    print(f"Wrote {len(picked):,} texts of {words:,} words to {out}. The pool had {met}.")
    if suggester.by_chance:
        print("The model has no score yet, so these were picked by chance, to give it one.")


def audit(
    model: Model,
    files: Annotated[list[Path], typer.Argument(help="Labelled files, in any format of its task.")],
    number: Count = 20,
    form: Format = None,
    encoding: Encoding = "utf-8",
    changes: Changes = None,
    as_json: AsJson = False,
    cores: Cores = 1,
) -> None:
    """Rank the examples that are likeliest to be labelled wrongly.

    Prints the file, the example's number in it, the model's probability for what was given, the
    given label, the model's, and the text.

    unrolled audit best/mine/ner new.conll
    """
    from unrolled.annotating.audit import ranked, suspects
    from unrolled.data.passages import in_context
    from unrolled.data.readers.label_names import merge_spellings
    from unrolled.data.same_text import key_of
    from unrolled.tasks.loading import load_scorer, predictor_of
    from unrolled.tasks.reading.loose_files import LooseFiles
    from unrolled.tasks.task_data import home_of

    model_kind(model, teachable_kinds())
    data, rows = home_of(model).data(), []
    trained = {key_of(example.words) for example in data.examples("train")} if data else set()
    with options.device_for(model, cores) as device:
        loaded = load_scorer(model, device)
        given = options.data_options(changes, format=form, encoding=encoding)
        for path in files:
            read = LooseFiles.for_task([path], loaded.task, given)
            examples = in_context(read.examples())
            merge_spellings(examples, read.notes, loaded.labels)
            note = "examples that the model was trained on, and so trusts (see `audits`)"
            read.notes[note] = sum(key_of(example.words) in trained for example in examples)
            options.warn(read.warnings())
            rows += [{"file": str(path)} | row for row in suspects(predictor_of(loaded), examples)]
    for row in ranked(rows)[:number]:
        options.print_row(row, as_json)
    if not rows:
        options.say("The model agrees with every label.")
