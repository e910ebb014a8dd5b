"""Fit the shipped calibrations of strangers' similarity, in src/vfr/openset/constants/.

    python tools/fit_calibration.py DATA [METHOD-DETECTOR ...]

DATA holds crowd/ (Labeled Faces in the Wild), profiles/ (Celebrities in Frontal-Profile), orl/ and speakers/,
each with one subfolder a person. In sorted order, the fit uses every second person of crowd/, from the first,
and all but the first 100 of profiles/. The other people are left for checking.
"""

import itertools
import sys
from dataclasses import replace
from pathlib import Path
from statistics import NormalDist

import numpy as np

import vfr
from vfr.gallery.calibrate import calibrate, gather
from vfr.gallery.models import choose_models
from vfr.gallery.registry import DETECTORS, METHODS
from vfr.media.folders import people_in
from vfr.media.workers import WorkerPool

CONSTANTS = Path(__file__).resolve().parents[1] / "src/vfr/openset/constants"
ONE_STUDIO_RATE = 0.002  # the share of pairs of strangers in one studio that may pass this rate's z-score


def samples_in(models, people):
    return gather(models, people, WorkerPool(None, len(people)), lambda error: None)


def people_to_fit(data):
    """The people of the fit, without those who are also among the others, in another data set."""
    crowd, profiles, speakers = (
        sorted(people_in(Path(data, name)).items()) for name in ("crowd", "profiles", "speakers")
    )
    fitted = dict(crowd[::2] + profiles[100:])
    checked = vfr.Gallery()
    checked.enroll_people(
        {name: files[:2] for name, files in crowd[1::2] + profiles[:100] + speakers},
        on_error=lambda error: None,
    )
    found = vfr.identify(checked, [files[0] for files in fitted.values()])
    twice = {Path(one.source).parent.name for one in found if one.name and one.candidates[0].score > 0.5}
    print("left out:", *sorted(twice))
    return {name: files for name, files in fitted.items() if name not in twice}


def for_one_studio(models, calibration, studio):
    """Raise the calibration's mean until `ONE_STUDIO_RATE` holds for the people of one studio.

    With pixel and gradient features, strangers under one camera and light are far more alike than others,
    and that is where these features are used.
    """
    clean = [[sample for sample, degraded in own if not degraded] for own in samples_in(models, studio)]
    halves = [half for samples in clean for half in (samples[::2], samples[1::2])]
    templates = replace(models, own_calibration=calibration).pooler.templates(halves)
    person = np.arange(len(halves)) // 2
    z_scores = calibration.compare(templates, templates)[person[:, None] != person]
    excess = max(np.quantile(z_scores, 1 - ONE_STUDIO_RATE) - NormalDist().inv_cdf(1 - ONE_STUDIO_RATE), 0)
    shift = np.zeros_like(calibration.mean)
    # From z-scores to similarity, by the spread for two faces of full quality with five samples each.
    shift[0] = excess * np.exp(calibration.log_spread @ [1, 0, 0, 1.6, 0])
    return replace(calibration, mean=calibration.mean + shift)


def main(data, *chosen):
    people = people_to_fit(data)
    for method, detector in itertools.product(METHODS, DETECTORS):
        name = f"{method}-{detector}"
        if chosen and name not in chosen:
            continue
        models = choose_models(method, detector)
        calibration = calibrate(models, samples_in(models, people))
        if not models.method.has_embeddings:
            calibration = for_one_studio(models, calibration, people_in(Path(data, "orl")))
        np.savez(CONSTANTS / name, **{key: array.astype("f2") for key, array in calibration.arrays().items()})
        print(name, "mean", calibration.mean, "log spread", calibration.log_spread, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
