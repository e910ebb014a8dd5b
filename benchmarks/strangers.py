"""False and right names for each kind of person and picture, through the public interface.

    python benchmarks/strangers.py [CHECK ...]

The checks are speakers, more-sources, populations, conditions, orl, profiles, profile-exemplars and
speaker-groups. Each result is a count, as (so many, of so many).
"""

import itertools
import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np
from PIL import Image

import conditions
import vfr
from protocols import DATA, names_in, pairwise
from vfr.detection.search import find_faces
from vfr.gallery.registry import make_detector
from vfr.media.frame import Frame

SIZES = (20, 3, 1)


def files_by_person(folder):
    return {person.name: sorted(person.iterdir()) for person in sorted((DATA / folder).iterdir())}


def gallery_of(people, **options):
    gallery = vfr.Gallery()
    gallery.enroll_people(people, on_error=lambda error: None, **options)
    return gallery


def named(gallery, files):
    """The count of these strangers' files that get a name."""
    return np.array([sum(map(bool, names_in(gallery, files))), len(files)])


def rightly_named(gallery, people):
    """The count of these people's files that get their own name."""
    owners = [name for name, files in people.items() for _ in files]
    found = names_in(gallery, [file for files in people.values() for file in files])
    return np.array([sum(name in names for name, names in zip(owners, found, strict=True)), len(owners)])


def speakers():
    """Each person's first clip is enrolled. They are strangers to a gallery of the other nine."""
    clips = files_by_person("speakers")
    first, rest = ({name: own[part] for name, own in clips.items()} for part in (slice(1), slice(1, None)))
    others = {name: {other: own for other, own in first.items() if other != name} for name in clips}
    return {
        "right": rightly_named(gallery_of(first), rest),
        "false": sum(named(gallery_of(others[name]), rest[name]) for name in clips),
        "right alone": sum(
            rightly_named(gallery_of({name: first[name]}), {name: rest[name]}) for name in clips
        ),
    }


def lost(before, added, tested):
    """The count of the files that were named with a gallery, and are not once more is enrolled."""
    gallery = gallery_of(before)
    earlier = names_in(gallery, tested)
    gallery.enroll_people(added, on_error=lambda error: None)
    later = [now for then, now in zip(earlier, names_in(gallery, tested), strict=True) if then]
    return np.array([later.count(set()), len(later)])


def more_sources():
    clips = files_by_person("speakers")
    photos = dict(list(files_by_person("profiles").items())[:100])

    def part(people, *bounds):
        return {name: own[slice(*bounds)] for name, own in people.items()}

    def files(people):
        return [file for own in people.values() for file in own]

    return {
        "Two more clips of each speaker": lost(
            part(clips, 1), part(clips, 1, 3), files(part(clips, 3, None))
        ),
        "Four profiles of each of 100 people": lost(
            part(photos, 1), part(photos, 4, None), files(part(photos, 1, 4))
        ),
        "A second name for a lone speaker, from another clip": sum(
            lost({name: own[0]}, {"again": own[1]}, own[2:]) for name, own in clips.items()
        ),
        "The same, from the same clip": sum(
            lost({name: own[0]}, {"again": own[0]}, own[1:]) for name, own in clips.items()
        ),
    }


def populations():
    """In each group, the first photos are enrolled and the last 200 are strangers."""
    others, results = [own[0] for own in files_by_person("crowd").values()][1::2][:18], {}
    for group, photos in files_by_person("populations").items():
        galleries = {f"{size} enrolled": photos[:size] for size in SIZES} | {"2 of 20": photos[:2] + others}
        results[group] = {
            title: named(gallery_of({file.stem: file for file in enrolled}), photos[-200:])
            for title, enrolled in galleries.items()
        }
    return results


def altered(people, condition, folder):
    """Copies of these people's photos, in one condition."""
    detector, copies = make_detector("auto", "cpu"), {}
    for name, photos in people.items():
        for photo in photos:
            picture = np.asarray(Image.open(photo).convert("RGB"))
            for _, face in find_faces(detector, Frame.from_array(picture))[:1]:
                rng = np.random.default_rng(zlib.crc32(f"{name} {photo.name}".encode()))
                copies.setdefault(name, []).append(Path(folder, f"{name} {photo.stem}.png"))
                Image.fromarray(condition(picture, face, rng)).save(copies[name][-1], compress_level=1)
    return copies


def shared_conditions():
    """Five galleries of each size, from the people of crowd/ whom the calibration has not seen."""
    crowd = list(files_by_person("crowd").items())[1::2]
    twice = dict([(name, own) for name, own in crowd if len(own) > 1][:100])
    once = dict([(name, own) for name, own in crowd if len(own) == 1][:500])
    results = {}
    for condition in (*conditions.FITTED, *conditions.UNSEEN):
        with tempfile.TemporaryDirectory() as folder:
            people = list(altered(twice, condition, folder).items())
            strangers = [own[0] for own in altered(once, condition, folder).values()]
            counts = results[condition] = dict.fromkeys((*SIZES, "right"), 0)
            for size, turn in itertools.product(SIZES, range(5)):
                some = dict(people[turn::5][:size])
                gallery = gallery_of({name: own[0] for name, own in some.items()}, force=True)
                counts[size] += named(gallery, [*strangers[turn::5], *strangers[(turn + 1) % 5 :: 5]])
                if size == SIZES[0]:
                    counts["right"] += rightly_named(gallery, {name: own[1:] for name, own in some.items()})
    return results


def orl():
    """Each half of the people is enrolled from five photos, and the other half are the strangers."""
    people, counts = list(files_by_person("orl").items()), {"right": 0, "false": 0}
    for some, others in itertools.permutations((people[::2], people[1::2])):
        gallery = gallery_of({name: own[:5] for name, own in some})
        counts["right"] += rightly_named(gallery, {name: own[5:] for name, own in some})
        counts["false"] += named(gallery, [file for _, own in others for file in own])
    return counts


def profiles():
    """The first 100 people are enrolled from their frontal photos, and sought in their profiles."""
    people = dict(list(files_by_person("profiles").items())[:100])
    gallery = gallery_of({name: own[:4] for name, own in people.items()})
    turned = {name: own[4:] for name, own in people.items()}
    right = rightly_named(gallery, turned)
    files = [file for own in turned.values() for file in own]
    return {
        "found": np.array([len({one.source for one in vfr.identify(gallery, files)}), len(files)]),
        "right": right,
        "wrong": named(gallery, files) - right * [1, 0],
    }


def profile_exemplars():
    """Fifty people are enrolled, in three ways, and sought in two other profiles. Fifty are strangers."""
    people = list(files_by_person("profiles").items())[:100]
    known, unknown = dict(people[::2]), dict(people[1::2])
    results = {}
    for title, part in {"Frontal": slice(4), "Two profiles": slice(4, 6), "Both": slice(6)}.items():
        gallery = gallery_of({name: own[part] for name, own in known.items()})
        results[title] = {
            "right": rightly_named(gallery, {name: own[6:] for name, own in known.items()}),
            "false": named(gallery, [file for own in unknown.values() for file in own[4:]]),
        }
    return results


def speaker_groups():
    clips = sorted(DATA.glob("speakers/*/*"))
    found = sorted(vfr.cluster(clips), key=lambda one: one.end - one.start)
    longest = {one.source: one.group for one in found}
    return pairwise([(Path(source).parent.name, group) for source, group in longest.items()])


CHECKS = {
    "speakers": speakers,
    "more-sources": more_sources,
    "populations": populations,
    "conditions": lambda: {how.__name__: counts for how, counts in shared_conditions().items()},
    "orl": orl,
    "profiles": profiles,
    "profile-exemplars": profile_exemplars,
    "speaker-groups": speaker_groups,
}

if __name__ == "__main__":
    for check in sys.argv[1:] or CHECKS:
        for key, value in CHECKS[check]().items():
            print(check, key, *(value.items() if isinstance(value, dict) else [value]), flush=True)
