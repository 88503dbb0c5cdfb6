"""A bundle's requirements.txt, which may name packages of the server's index and nothing else."""

from packaging.requirements import InvalidRequirement, Requirement

from heschl import HeschlError

FILE = "requirements.txt"
MOST_BYTES = 100_000

_ARCHIVES = (
    ".whl", ".zip", ".tar", ".gz", ".tgz", ".bz2", ".tbz", ".xz", ".txz", ".lz", ".tlz", ".lzma",
)  # fmt: skip


def parse_requirements(content: bytes) -> list[str]:
    """The requirements, without comments. Options, paths and URLs could run a build script."""
    if len(content) > MOST_BYTES:
        raise HeschlError(f"{FILE} is over {MOST_BYTES:,} bytes. List only what the model imports.")
    requirements = []
    for number, line in enumerate(content.decode("utf-8-sig", "replace").splitlines(), start=1):
        if text := line.partition("#")[0].strip():
            if not _names_a_package(text):
                raise HeschlError(
                    f"Line {number} of {FILE} is {text[:80]!r}. Each line must be a package's name "
                    "and versions, as in einops==0.8.0, in UTF-8: no options, paths or URLs."
                )
            requirements.append(text)
    return requirements


def _names_a_package(text: str) -> bool:
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        return False
    # pip takes a name that ends like an archive, or has a slash anywhere, for a path.
    return not (requirement.url or "/" in text or requirement.name.lower().endswith(_ARCHIVES))
