"""The commands that give a model's results again."""

import shlex

from heschl_leaderboard.board.rows import Entry, baseline_of, by_default_metric


def commands_for(entry: Entry) -> list[str]:
    """Any training; then one `heschl score` for each metric, seed and way of naming the model."""
    benchmarks: dict[tuple[str, ...], dict[str, None]] = {}
    for result in entry.results:
        asked = result.provenance
        words = ["heschl", "score", asked.reference]
        for name, value in asked.arguments.items():
            words += ["--arg", f"{name}={value}"]
        if asked.layers:
            words += ["--layers", ",".join(asked.layers)]
        if asked.seed:
            words += ["--seed", str(asked.seed)]
        if not by_default_metric(result):
            words += ["--metric", result.metric]
        if baseline := baseline_of(result):
            words += ["--given", baseline]
        benchmark = asked.benchmark_reference or result.benchmark
        benchmarks.setdefault(tuple(words), {})[benchmark] = None
    training = [entry.card.recipe] if entry.card.recipe else []
    return training + [
        " \\\n    ".join([shlex.join(words), *(shlex.join(["-b", name]) for name in names)])
        for words, names in benchmarks.items()
    ]
