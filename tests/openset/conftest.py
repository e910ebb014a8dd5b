import numpy as np
import pytest

from openset.synthetic import identities, samples
from vfr.openset.fitting import fit


@pytest.fixture(scope="session")
def calibration():
    """Fitted to 900 synthetic people, of whom a tenth are of one dense kind."""
    rng = np.random.default_rng(0)
    people = np.concatenate([identities(rng, 810), identities(rng, 90, known_kind=0.4)])
    owners, degraded = np.arange(900).repeat(3), np.tile([0, 1, 1], 900)
    faces = samples(rng, people[owners], np.where(degraded, rng.uniform(0.1, 0.9, 2700), 0.95))
    return fit(faces.signatures, faces.quality, owners, degraded)
