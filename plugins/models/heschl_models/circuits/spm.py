"""SPM's DCM.mat, which holds both a circuit and the data that it is for."""

from pathlib import Path
from typing import Any

import numpy as np

from heschl.errors import HeschlError
from heschl.files.matlab import dense, listed, read_mat
from heschl.files.names import key_of, repeated
from heschl.files.paths import reading
from heschl_models.circuits.circuit import Circuit, Link

_VARIANTS = {
    "two_state": "two-state",
    "nonlinear": "nonlinear",
    "stochastic": "stochastic",
    "induced": "spectral",
}


class DcmFile:
    """The struct `DCM`. A variant that Heschl does not implement is refused."""

    def __init__(self, path: Path) -> None:
        self.fields: dict[str, Any] = read_mat(path, "DCM").get("DCM", {})
        if not isinstance(self.fields, dict) or not {"a", "U", "Y"} <= self.fields.keys():
            raise HeschlError(
                f"{path} holds no DCM for fMRI: a variable DCM with the fields a, U and Y. "
                "For activations, write features:PATH; for recordings, name the file in a study."
            )
        with reading(path, "SPM's DCM"):
            self.options: dict[str, Any] = self.fields.get("options") or {}
            if variants := self._variants():
                raise HeschlError(
                    f"{path} is a {' and '.join(variants)} DCM. Heschl fits only bilinear, "
                    "one-state, deterministic ones to time series."
                )
            regions = round(dense(self.fields["a"], -1).size ** 0.5)
            inputs = dense(self.fields["c"], regions, -1).shape[1]
            self.regions = _names(self.fields["Y"].get("name", ()), "region", regions)
            self.inputs = _names(self.fields["U"].get("name", ()), "input", inputs)

    def is_set(self, option: str) -> bool:
        """Whether one of its options is on."""
        return bool(np.any(self.options.get(option, 0)))

    def _variants(self) -> list[str]:
        found = {name for option, name in _VARIANTS.items() if self.is_set(option)}
        if np.size(self.fields.get("d", ())):
            found.add("nonlinear")
        if str(self.options.get("analysis", "")).upper() == "CSD":
            found.add("spectral")
        return sorted(found)


def circuit_in(path: Path) -> Circuit:
    """The circuit that the file's masks state."""
    file = DcmFile(path)
    n, m = len(file.regions), len(file.inputs)
    with reading(path, "SPM's DCM"):
        a, b, c = (dense(file.fields[name], n, -1) for name in "abc")
        b = b.reshape(n, n, m)

    def links(mask: np.ndarray) -> list[Link]:
        return [
            (file.regions[source], file.regions[target]) for source, target in np.argwhere(mask.T)
        ]

    return Circuit(
        file.regions,
        links(a),
        {name: np.compress(c[:, at], file.regions).tolist() for at, name in enumerate(file.inputs)},
        {name: links(b[..., at]) for at, name in enumerate(file.inputs)},
    )


def _names(stated: Any, noun: str, count: int) -> list[str]:
    """SPM goes by position, so its names may be missing, or the same."""
    names = [str(name).strip() if np.size(name) else "" for name in listed(stated)]
    if len(names) != count or not all(names):
        return [f"{noun}{number}" for number in range(1, count + 1)]
    twice = repeated(map(key_of, names))
    return [f"{name} {at + 1}" if key_of(name) in twice else name for at, name in enumerate(names)]
