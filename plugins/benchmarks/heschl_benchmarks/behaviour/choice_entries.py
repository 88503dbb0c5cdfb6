"""What the registrations of all benchmarks of choices share."""

from typing import Any

from heschl import FigureEntry

CHOICE_CARD: dict[str, Any] = {
    "domain": "behaviour",
    "default_metric": "pattern-correlation",
    "compares": "patterns",
    "published_detail": ("model", "human", "model_correct", "human_correct"),
}


def choice_figures() -> list[FigureEntry]:
    """The confusions, and the hardest recordings, for every benchmark with such a card."""
    captions = {
        "confusions": "The listeners' confusions and the model's.",
        "hardest": "The recordings that the listeners and the model find hardest.",
    }
    module = "heschl_benchmarks.behaviour.choice_figures"
    return [
        FigureEntry(
            name,
            caption,
            f"{module}:{name}",
            lambda result: "human_correct" in result.benchmark_card.published_detail,
            each_model=True,
            heading="Beside listeners",
        )
        for name, caption in captions.items()
    ]
