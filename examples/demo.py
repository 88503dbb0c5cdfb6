"""Scores two quick models, on real brain data if that can be had, and builds the leaderboard."""

import sys

import heschl
from heschl.cli.main import main

MODELS = ["mel", "spectemp"]


def choose_benchmark() -> str:
    print("Getting 165 everyday sounds and the brain's responses to them (30 MB).", flush=True)
    try:
        heschl.data.fetch("natsound165")
        heschl.data.fetch("nh2015", "components.mat")
    except heschl.DataUnavailableError as error:
        print(f"{error}\n\nThe real data cannot be had, so this demo uses SIMULATED voxels.")
        return "simulated-voxels"
    return "nh2015-components"


if __name__ == "__main__":
    benchmark = choose_benchmark()
    commands = [[command, *MODELS, "-b", benchmark] for command in ("score", "compare")]
    for arguments in (*commands, ["leaderboard", "build", "site"]):
        print("\n$ heschl", *arguments, flush=True)
        if status := main(arguments):
            sys.exit(status)
