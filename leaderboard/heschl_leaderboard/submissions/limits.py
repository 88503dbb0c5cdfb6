"""What a server allows a submission."""

from pydantic import PositiveFloat, PositiveInt

from heschl.contracts import Card

MEGABYTE, GIGABYTE = 10**6, 10**9


class Limits(Card):
    """The defaults leave room for a model of 500 million weights."""

    upload_bytes: PositiveInt = 2 * GIGABYTE
    unpacked_bytes: PositiveInt = 4 * GIGABYTE
    files: PositiveInt = 10_000
    submissions_a_day: PositiveInt = 100
    seconds: PositiveFloat = 6 * 3600
    """For all of a submission's runs together."""
    silent_seconds: PositiveFloat = 900
    """For loading the model, and for each batch."""
    memory_bytes: PositiveInt = 12 * GIGABYTE
    threads: PositiveInt = 1024
    scratch_bytes: PositiveInt = GIGABYTE
    printed_bytes: PositiveInt = 10 * MEGABYTE
    layers: PositiveInt = 256
    units: PositiveInt = 500_000
    """In all the layers together, once time is averaged out."""

    def described(self) -> dict[str, str]:
        """The limits, for people."""
        return {
            "Upload": size_text(self.upload_bytes),
            "Unpacked": f"{size_text(self.unpacked_bytes)}, in {self.files:,} files",
            "Rate": f"{self.submissions_a_day} submissions in 24 hours",
            "Time": f"{self.seconds / 3600:.3g} hours, and {self.silent_seconds:g} s for a batch",
            "Memory": f"{size_text(self.memory_bytes)}, in {self.threads:,} threads",
            "Files written": f"{size_text(self.scratch_bytes)}, in /tmp",
            "Printing": size_text(self.printed_bytes),
            "Activations": f"{self.units:,} units, in {self.layers} layers",
        }


def size_text(size: int) -> str:
    """A number of bytes, in GB, MB or kB."""
    rounded = float(f"{size:.3g}")  # first, so that 999.9 MB is 1 GB
    if rounded < MEGABYTE:
        return f"{rounded / 1000:g} kB"
    return f"{rounded / GIGABYTE:g} GB" if rounded >= GIGABYTE else f"{rounded / MEGABYTE:g} MB"
