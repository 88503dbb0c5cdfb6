import numpy as np

from heschl.scoring.witnesses import Versions


def test_rounding_does_not_rename_a_model_whose_outputs_nearly_cancel(tmp_path):
    rng = np.random.default_rng(0)
    sketch = rng.normal(size=(3, 64)).astype(np.float32)
    sketch -= sketch.mean(axis=1, keepdims=True)

    def name_in_a_new_home(number, change):
        changed = sketch * (1 + change * rng.normal(size=sketch.shape)).astype(np.float32)
        return Versions(tmp_path / f"{number} {change}", {"probe": changed}).path.name

    assert len({name_in_a_new_home(number, 1e-6) for number in range(20)}) == 1
    assert len({name_in_a_new_home(number, 0.1) for number in range(20)}) == 20
