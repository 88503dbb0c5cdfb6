"""The figures of the page on circuits."""

from heschl_analyses.plots import circuits
from heschl_leaderboard.board.circuits import Contest
from heschl_leaderboard.site.picture import Picture, panel


def circuit_pictures(contest: Contest) -> list[Picture]:
    """The evidence, and the best circuit's strengths."""
    scored, pictures = contest.scored, []
    if len(scored) > 1:
        draw = panel(
            lambda ax: circuits.plot_evidence(scored, ax=ax), (4.6, 1.6 + 0.17 * len(scored))
        )
        pictures.append(Picture("Evidence by circuit", [(at.model, at.key) for at in scored], draw))
    if scored and "kind" in contest.best.detail.coords:
        draw = panel(lambda ax: circuits.plot_circuit(contest.best, ax=ax), (4.6, 3.7))
        pictures.append(Picture(f"Mean strengths of {contest.best.model}", contest.best.key, draw))
    return pictures
