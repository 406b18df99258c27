from pathlib import Path

import pytest

from reference_systems.common.documents import SCHEMA_FOLDER
from reference_systems.trained.recipe import built_in_recipes, load_recipe
from reference_systems.trained.systems import SYSTEMS
from tests.helpers import REPOSITORY
from vdm_bench.errors import InvalidInputError, UsageError
from vdm_bench.formats.json_files import read_json


def recipe_of(text, system="vebart-fr", task="demeter"):
    Path("mine.toml").write_bytes(text.encode())
    return load_recipe("mine.toml", system, task)


@pytest.mark.parametrize(("system", "max_length"), [("vebart-fr", 512), ("vebart-lx", 512), ("lxmert-r", 64)])
def test_the_paper_recipe_has_the_papers_settings(system, max_length):
    recipe = load_recipe("paper", system, "dionysus")
    training, generation = recipe.training, recipe.generation
    assert (training.steps, training.batch, training.regions, training.patience) == (40_000, 10 * 16, 36, 10)
    assert (training.rate, training.new_weights_rate, training.weight_decay) == (3e-5, 3e-5, 0.01)
    assert (training.schedule, training.warmup_steps, training.dropout) == ("constant", 0, 0.1)
    assert (generation.beams, generation.repetition_penalty, generation.no_repeat_ngram) == (4, 2, 2)
    assert generation.max_length == max_length


def test_the_schema_and_the_manual_know_every_setting_system_and_recipe():
    schema, manual = read_json(SCHEMA_FOLDER / "recipe.schema.json"), REPOSITORY / "docs/baseline-recipes.md"
    recipe = load_recipe("small", "vebart-fr", "demeter")
    settings = {*vars(recipe.training), *vars(recipe.generation), "small_run", "needs_published_weights"}
    assert set(schema["$defs"]["settings"]["properties"]) == settings
    assert [name for name in settings if f"`{name}`" not in manual.read_text()] == []
    assert schema["properties"]["systems"]["propertyNames"]["enum"] == list(SYSTEMS)
    assert schema["properties"]["base"]["enum"] == list(built_in_recipes())


def test_a_systems_table_wins_over_a_tasks_which_wins_over_the_rest():
    text = '\ufeffbase = "paper"\r\nsteps = 1e3\r\n'
    text += "[tasks.demeter]\r\nsteps = 2\r\n[systems.lxmert-b]\r\nsteps = 3\r\n"
    cases = [("vebart-fr", "dionysus"), ("vebart-fr", "demeter"), ("lxmert-b", "demeter")]
    assert [repr(recipe_of(text, *case).training.steps) for case in cases] == ["1000", "2", "3"]


def test_a_table_for_a_system_on_one_task_wins_over_both():
    text = 'base = "paper"\n[systems.lxmert-b]\nsteps = 3\n[tasks.demeter.systems.lxmert-b]\nsteps = 4\n'
    assert [recipe_of(text, "lxmert-b", task).training.steps for task in ("dionysus", "demeter")] == [3, 4]


def test_the_first_edition_of_small_stays_as_it_was_released():
    training = load_recipe("small", "vebart-fr", "demeter", edition=1).training
    assert (training.steps, training.features, training.rate, training.decoder_start) == (
        100,
        "resnet",
        1e-4,
        "authors",
    )
    assert load_recipe("small", "vl-bert-b", "demeter", edition=1).training.box_scale == 1


def test_the_second_edition_of_small_stays_as_it_was_released():
    training = load_recipe("small", "vebart-fr", "demeter", edition=2).training
    assert (training.steps, training.patience, training.features) == (300, 0, "siglip")
    assert (training.decoder_start, training.projection_start) == ("bart", "random")


@pytest.mark.parametrize(("max_epochs", "expected"), [(0, 100), (3, 19), (50, 100)])
def test_max_epochs_shortens_a_run_on_a_small_split(max_epochs, expected):
    recipe = recipe_of(f'base = "paper"\nsteps = 100\nbatch = 16\nmax_epochs = {max_epochs}')
    assert recipe.training.steps_for(100) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('base = "small"\nstep = 3', "'step' was unexpected"),
        ('base = "small"\n[systems.vebart-fr]\nstep = 3', "'step' was unexpected"),
        ('base = "small"\n[systems.vebart]\nsteps = 3', "'vebart' is not one of"),
        ('base = "small"\nbatch = 0', "batch: 0 is less than"),
        ('base = "small"\nrate = "3e-5"', "not of type 'number'"),
        ('base = "small"\nrate = nan', "not a recipe in TOML"),
        ('base = "small"\nrate = 2026-01-01', "not a recipe in TOML"),
        ("steps: 3", "line 1"),
        ("steps = 3", "does not set 'size'"),
        ("format_version = 2", "from a newer release"),
    ],
)
def test_a_faulty_recipe_is_refused(text, cause):
    with pytest.raises(InvalidInputError, match=cause):
        recipe_of(text)


def test_a_misspelt_recipe_gets_a_suggestion():
    with pytest.raises(UsageError, match="Did you mean paper"):
        load_recipe("papers", "vebart-fr", "demeter")
