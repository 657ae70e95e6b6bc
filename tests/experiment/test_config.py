import pytest

from dasuite.experiment.config.loading import load_config
from dasuite.experiment.config.task_list import task_name
from dasuite.experiment.config.yaml_file import shipped_configs
from dasuite.experiment.protocol import protocol_of
from dasuite.methods.registry import BUILT_IN, find_method
from support import blobs, needs_networks, records, refusal, save_mat, write


def load(text, **options):
    return load_config(write("c.yaml", text), **options)


def task_names(config):
    return list(map(task_name, config.plans[0].tasks))


@pytest.mark.parametrize("name", shipped_configs())
def test_shipped_configs_load_by_name(name):
    assert load_config(name).plans[0].entries


def test_the_leaderboard_has_every_method_that_needs_no_target_labels():
    expected = {name for name in BUILT_IN if not find_method(name)().needs.shots}
    expected -= set(filter(needs_networks, BUILT_IN))
    expected -= {"oslpp", "em", "iw"}  # These are the baselines of other protocols.
    assert {entry.name for entry in load_config("leaderboard").plans[0].entries} == expected


def test_ways_to_write_tasks():
    config = load('tasks: [Caltech10 -> amazon, d->W, "A+W+D->C"]\nmethods: nn')
    assert task_names(config) == ["caltech->amazon", "dslr->webcam", "amazon+webcam+dslr->caltech"]
    assert task_names(load("methods: [nn]"))[2:4] == ["caltech->dslr", "amazon->caltech"]
    assert (
        task_names(load("tasks: leave-one-out\nmethods: [nn]"))[1] == "caltech+webcam+dslr->amazon"
    )


def test_values_as_people_type_them():
    (entry,) = (
        load("Source-Per-Class: {A: '5'}\nMethods:\n- JDA: {Lambda: 1e-3, kernel: RBF, dim: 2e1}")
        .plans[0]
        .entries
    )
    assert (entry.method.lambda_, entry.method.kernel, entry.method.dim) == (0.001, "rbf", 20)
    assert protocol_of(entry).source_per_class == {"amazon": 5}


def test_lists_are_grids_and_a_methods_own_options_win():
    config = load(
        "shots: 2\nselect: oracle\nmethods: [nn, jda: "
        "{dim: [5, 6], lambda: [1, 2], shots: 1, preprocess: [l2, zscore]}]"
    )
    nn, *grid = config.plans[0].entries
    assert (protocol_of(nn).shots, nn.select) == (2, None)
    assert [(each.method.dim, each.method.lambda_) for each in grid] == [
        (5, 1),
        (5, 2),
        (6, 1),
        (6, 2),
    ]
    assert {
        (protocol_of(each).shots, protocol_of(each).preprocess, each.select.name) for each in grid
    } == {(1, ("l2", "zscore"), "oracle")}


def test_method_option_replaces_the_list_and_keeps_listed_settings():
    entries = load("methods: [nn, jda: {dim: 7}]", only=["tca", "JDA"]).plans[0].entries
    assert [entry.label for entry in entries] == ["tca", "jda dim=7"]


def test_paths_are_relative_to_the_config():
    xs, ys, xt, yt = blobs()
    config = write(
        "sub/c.yaml",
        "domains: {Mine: s.mat, other: {path: t.mat, features: b, labels: v}}\nmethods: [nn]",
    )
    save_mat("sub/s.mat", X=xs, y=ys)
    save_mat("sub/t.mat", a=xs, b=xt, u=ys, v=yt)
    assert [(each["source"], each["target"]) for each in records("sweep", config)] == [
        ("Mine", "other"),
        ("other", "Mine"),
    ]


def test_names_and_labels_stay_as_typed():
    names = ["1.1", "1.10", "2019_01", "on", "no", "null"]
    domains = ", ".join(f"{name}: {index}.csv" for index, name in enumerate(names))
    (part,) = load(f"domains: {{{domains}}}\nblind: no\nmethods: [nn: {{label: 1.50}}]").plans
    assert list(dict.fromkeys(each[0].name for each in part.tasks)) == names
    assert (part.entries[0].label, protocol_of(part.entries[0]).blind) == ("1.50", False)


@pytest.mark.parametrize("config", shipped_configs())
def test_every_config_runs_on_any_benchmark(config):
    parts = load_config(config, benchmark=["digits", "office31"]).plans
    for part, name in zip(parts, ["digits", "office31"], strict=True):
        owners = {each.named.benchmark.name for task in part.tasks for each in task}
        assert owners == {name} == {part.benchmark.name}


def test_tasks_and_sampling_follow_the_benchmark():
    text = "tasks: [A->W, C->D]\nsource_per_class: {amazon: 20}\nmethods: [nn]"
    decaf, office, digits = load(text, benchmark="decaf6, office31, digits").plans
    assert [len(part.tasks) for part in (decaf, office, digits)] == [2, 1, 2]
    assert protocol_of(decaf.entries[0]).source_per_class == {"amazon-decaf6": 20}
    assert protocol_of(digits.entries[0]).source_per_class is None


def test_the_jda_paper_has_its_36_tasks():
    assert sum(len(part.tasks) for part in load_config("jda_paper").plans) == 36


def test_a_config_declares_benchmarks_of_its_own(pair):
    config = write(
        "c.yaml",
        """
        domains: {s: s.mat, t: t.mat}
        preprocess: none
        benchmark:
          - plain: {domains: [s, t], tasks: [s->t]}
          - scaled: {domains: {a: s.mat, b: t.mat}, preprocess: [l2]}
        methods: [nn]
        """,
    )

    def found(*options):
        return [
            (each["benchmark"], each["source"], each["protocol"]["preprocess"])
            for each in records("sweep", config, *options)
        ]

    assert found() == [("plain", "s", []), ("scaled", "a", ["l2"]), ("scaled", "b", ["l2"])]
    assert found("--benchmark", "Scaled", "--preprocess", "zscore")[0] == (
        "scaled",
        "a",
        ["zscore"],
    )


def test_a_benchmarks_settings_are_defaults_that_the_users_own_replace():
    paper = {"jda": {"kernel": "primal", "lambda": 0.1}}
    entries = load("benchmark: digits\nmethods: [jda, jda: {kernel: linear}, tca]").plans[0].entries
    found = [
        (e.label, e.method.kernel, e.method.lambda_)
        for e in (e.with_paper_settings(paper) for e in entries)
    ]
    assert found == [
        ("jda", "primal", 0.1),
        ("jda kernel=linear", "linear", 0.1),
        ("tca", "linear", 1),
    ]


def test_src_and_tgt_replace_the_tasks_and_are_relative_to_the_caller():
    config = write("sub/c.yaml", "benchmark: digits\nmethods: [nn]")
    (part,) = load_config(config, src=["a+b.csv"], tgt="c.csv", id="key").plans
    (transfer,) = part.tasks
    assert [(str(each.path), each.options.id) for each in transfer] == [
        *(("a+b.csv", "key"), ("c.csv", "key"))
    ]
    assert part.benchmark.built_in is None


BOMB = "a: &a [1, 1, 1, 1, 1, 1, 1, 1]\n" + "".join(
    f"{b}: &{b} [{', '.join([f'*{a}'] * 8)}]\n" for a, b in zip("abcdefgh", "bcdefghi", strict=True)
)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("metods: [nn]", "did you mean 'methods'"),
        ("methods: [jad]", "did you mean 'jda'"),
        ("methods: [jda: {lamda: 1}]", "did you mean 'lambda'"),
        ("methods: [jda: {shot: 1}]", "did you mean 'shots'"),
        ("methods: [jda: {kernel: linaer}]", "did you mean 'linear'"),
        ("methods: [nn]\ntasks: [amazn->W]", "did you mean 'amazon'"),
        ("methods: [nn]\ntasks: leave-one-ot", "did you mean 'leave-one-out'"),
        ("methods: [nn]\npreprocess: [zscor]", "did you mean 'zscore'"),
        ("methods: [nn]\nselect: oracel", "did you mean 'oracle'"),
        ("methods: [nn]\nsource_per_class: {amazn: 2}", "did you mean 'amazon'"),
        ("methods: [nn]\nMethods: [jda]", "'Methods' is repeated on line 2"),
        ("methods: [jda: {dim: 1, dim: 2}]", "'dim' is repeated"),
        ("methods: [jda, jda: {dim: 100}]", "jda is repeated"),
        ("methods: [nn]\ntasks: [C->A, caltech->amazon]", "caltech->amazon is repeated"),
        ("methods: [nn]\ndomains: [A, amazon]", "amazon is repeated"),
        ("methods: [jda: {dim: [2, 2]}]", "repeats a value"),
        ("methods: [jda: {dim: 0}]", "dim cannot be 0"),
        ("methods: [jda: {dim: 2.5}]", "dim cannot be 2.5"),
        ("methods: [jda: {lambda: .inf}]", "finite"),
        ("methods: [nn]\ntrials: 1000000", "trials cannot be"),
        ("methods:\n- jda:\n  dim: 3", "indent"),
        ("methods: [jda]\nblind: true", "blind hides"),
        ("tasks: all", "no methods"),
        ("methods: [nn]\nbenchmark: digts", "did you mean 'digits'"),
        ("methods: [nn]\nbenchmark: [coil, COIL]", "benchmark coil is repeated"),
        ("methods: [nn]\nbenchmark: [coil, digits]\ntasks: [C->A]", "none of the benchmarks"),
        ("methods: [nn]\nsrc: amazon", "both --src and --tgt"),
        ("methods: [nn]\ntasks: []", "there are no tasks"),
        ("methods: [nn]\ndomains: {lab: {labels: y}}", "there is no path"),
        ("methods: [nn]\nfile: all.csv", "go together"),
        ("methods: [nn: {known_labels: a.csv}]", "give it at the top"),
        ("methods: [nn]\nsource_per_class: {A: 2, amazon: 3}", "repeated under source_per_class"),
        ("methods: [nn]\nbenchmark: [coil, digits]\nsrc: usps\ntgt: mnist", "one benchmark"),
        ("methods: [nn]\nsplits: oficial", "did you mean 'official'"),
        ("methods: [nn]\nmetric: kappa", "balanced_accuracy"),
        ("methods: [nn]\nsave_model: m.pkl", "must end in .npz"),
        ("", "found nothing"),
        ("methods: [nn", "not valid YAML"),
        ("methods: !!python/object/apply:print [x]", "not valid YAML"),
        (
            f"methods: [jda: {{dim: {list(range(1, 200))}, iterations: {list(range(1, 200))}}}]",
            "the limit is",
        ),
        (BOMB, "aliases"),
    ],
    ids=lambda value: value[:30],
)
def test_mistakes_are_refused_before_any_data_is_needed(text, cause):
    message = refusal("sweep", write("c.yaml", text))
    assert "c.yaml" in message and cause in message
