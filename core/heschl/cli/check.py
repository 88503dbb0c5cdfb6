"""`heschl check`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import typer

from heschl.cli import options, terminal
from heschl.cli.runs import chosen_models

if TYPE_CHECKING:
    from heschl.candidate import Candidate


def check(
    model: options.Model,
    arguments: options.Arguments = None,
    device: options.Device = "auto",
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Try a model on a few sounds: show its layers, and report its faults."""
    failed = False
    for candidate in chosen_models([model], arguments, seed, device):
        findings = _findings(candidate)
        if as_json:
            terminal.emit(findings)
        else:
            _show(findings)
        failed |= bool(findings["problems"])
    if failed:
        raise typer.Exit(1)


def _findings(candidate: Candidate) -> dict[str, Any]:
    from heschl.checking import check_model

    report = check_model(candidate)
    candidate.unload()
    return {
        "model": candidate.name,
        "sample_rate": report.description.sample_rate,
        "parameters": report.description.card.parameters,
        "layers": [
            {**layer.model_dump(), "units": report.units[layer.name]}
            for layer in report.description.layers
        ],
        "problems": report.problems,
        "warnings": report.warnings,
    }


def _show(findings: dict[str, Any]) -> None:
    size = f", {findings['parameters']:,} parameters" if findings["parameters"] else ""
    terminal.say(f"{findings['model']}: {findings['sample_rate']:,} Hz{size}", "bold")
    rows = [
        (
            layer["name"],
            f"{layer['depth']:g}",
            str(layer["units"]),
            f"{layer['frame_rate']:.4g}" if layer["frame_rate"] else "no time",
        )
        for layer in findings["layers"]
    ]
    terminal.show_table(["layer", "depth", "units", "frames a second"], rows)
    terminal.say()
    for warning in findings["warnings"]:
        terminal.say(warning, "yellow")
    for problem in findings["problems"]:
        terminal.say(problem, "red")
    if not findings["problems"]:
        terminal.say("No problems found.", "green")
