"""Choices, detection and neurons, against an independent implementation of the same protocols."""

import pytest

import heschl

WHISPER = "whisper-tiny-unpadded"
SLOW = [pytest.mark.verify, pytest.mark.pretrained(WHISPER)]
VALUES = {  # mel's score, Whisper's, and that of one draw of its permuted control
    ("vowel-confusion", "hillenbrand1995"): (0.155, 0.403, 0.19),
    ("emotion-confusion", "cremad"): (0.213, 0.311, 0.19),
    ("detection-in-noise", "noiseschemas"): (0.256, 0.566, 0.26),
    ("ferret-a1", "ferret-ns1"): (0.602, 0.674, 0.57),
}
MODELS = (("mel", 0.01, []), (WHISPER, 0.01, SLOW), (f"permuted:{WHISPER}", 0.05, SLOW))


@pytest.mark.parametrize(
    ("model", "benchmark", "expected", "within"),
    [
        pytest.param(model, name, value, within, marks=[pytest.mark.data(data), *marks])
        for (name, data), values in VALUES.items()
        for (model, within, marks), value in zip(MODELS, values, strict=True)
    ],
)
def test_a_reference_value(model, benchmark, expected, within):
    assert heschl.score(model, benchmark).score == pytest.approx(expected, abs=within)
