"""Write docs/accuracy.md.

    python benchmarks/accuracy.py [--cache FILE] [--crowd GALLERY] [SECTION ...]

With sections named, the others stay as they are. --cache keeps the extracted faces for the next run, and
--crowd is as for protocols.py.
"""

import argparse
import re
import sys
import textwrap
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

import conditions
import footage
import protocols
import strangers
from protocols import DATA
from vfr.evaluation import (
    Dataset,
    Evaluation,
    Extractor,
    Item,
    by_company,
    experiments,
    load_dataset,
    ratio,
    run_timeline,
)
from vfr.evaluation.open_set import RATES
from vfr.evaluation.results import percent
from vfr.gallery.registry import METHODS

PAGE = Path(__file__).resolve().parents[1] / "docs" / "accuracy.md"
REPEATS = 3
INTRODUCTION = """# Accuracy

`python benchmarks/accuracy.py` writes this page, with default settings, on a 2-core AMD EPYC (Zen 5).
Figures are percentages unless they are counts. Brackets hold 95% intervals that resample people.
[Evaluation](evaluation.md) defines the protocols, and measures the same on your own footage.

| Data | Contents | Credit |
| --- | --- | --- |
| Clips | 55 clips of 31 people, 2 to 10 s; 16 people have several. A few seem to show a namesake | YouTube Faces (Wolf, Hassner and Maoz, 2011) |
| Programmes | Those clips cut together, as shots of one to six panels | The same |
| Photos, crowd | One to three photos of those 31, and one or two of 2,000 more people | Labeled Faces in the Wild (Huang, Ramesh, Berg and Learned-Miller, 2007) |
| ORL | Ten cut-out grey photos each of 39 people | Olivetti Research Laboratory / AT&T Laboratories Cambridge |
| Speakers | 253 TV and interview clips of 10 people, cropped to the head. A few labels are wrong | The course data of Lukeli0425/VASP (Tsinghua University, 2021) |
| Populations | 220 adults in each of 8 groups, by the set's own labels; tight crops | UTKFace (Zhang, Song and Qi, 2017) |
| Profiles | Four frontal and four profile photos each of 250 people | Celebrities in Frontal-Profile (Sengupta, Chen, Castillo, Patel, Chellappa and Jacobs, 2016) |
| Footage | 7 edited clips, with model-labelled faces | Sample files of yakhyo/face-reidentification, ageitgey/face_recognition, timesler/facenet-pytorch, Breakthrough/PySceneDetect, cosanlab/py-feat, magic-research/PLLaVA and OpenGVLab/Ask-Anything |
| Signers | 20 clips of 5 people in one room; the grouping into people is model-labelled | intel-iot-devkit/sample-videos, CC BY 4.0 |

The video sets are small, and vfr was developed on them and on ORL, so expect lower figures elsewhere. Honda/UCSD,
CMU MoBo and UTD were not run: the papers' figures on them are quoted only to compare the order of the methods.
"""  # noqa: E501

LABELS = {
    "random": "Random",
    "kmeans": "LLE + k-means",
    "geodesic-hac": "Geodesic + HAC",
    "hac": "LLE + HAC",
    "sthac-global": "LLE + STHAC-GF",
    "sthac-local": "LLE + STHAC-LP",
    "majority-vote": "Majority vote",
    "probabilistic-vote": "Probabilistic vote",
    "naive-bayes": "Naive Bayes",
    "edbn-as-printed": "EDBN, eq. 17 to 22 as printed",
    "graphs": "Graphs",
    "both": "AGMM + Graphs",
}
PUBLISHED_SELECTORS = {
    "random": (63.68, 64.81, 65.68, 66.09),
    "kmeans": (68.54, 70.43, 65.36, 73.66),
    "geodesic-hac": (73.69, 71.30, 66.07, 76.75),
    "hac": (66.18, 71.20, 71.70, 86.90),
    "sthac-global": (74.89, 76.94, 80.68, 95.33),
    "sthac-local": (81.91, 87.21, 90.84, 94.52),
}
PUBLISHED_PROJECTIONS = {
    "pca": (74.89, 85.32),
    "lda": (78.04, 89.79),
    "lpp": (75.00, 91.41),
    "mfa": (58.88, 80.68),
    "npe": (81.62, 91.80),
    "ndmp": (95.33, 95.55),
}
PUBLISHED_CLASSIFIERS = {
    "majority-vote": (78.68, 92.67),
    "probabilistic-vote": (83.95, 93.10),
    "naive-bayes": (90.67, 94.04),
    "edbn": (95.33, 95.55),
}
PUBLISHED_ERRORS = {"hmm": (24.3, 31.2), "agmm": (24.1, 31.2), "graphs": (21.2, 26.8), "both": (16.1, 19.4)}


def label(name):
    return LABELS.get(name, name.upper())


def prose(text):
    return textwrap.fill(" ".join(text.split()), 116, break_on_hyphens=False)


def table(titles, rows):
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (titles, ["---"] * len(titles), *rows))


def share(count):
    return f"{100 * count[0] / count[1]:.1f}"


def counted(count):
    return f"{share(count)} ({count[0]} of {count[1]})"


def rank1(result):
    return percent(result, "rank1")


def lead(better, worse):
    """The lead in rank-1 of some results over others on the same probes, and what it says of that ranking."""
    right = [np.mean([result.outcomes.rank == 1 for result in side], axis=0) for side in (better, worse)]
    value, low, high = (100 * part for part in ratio(right[0] - right[1], better[0].outcomes.person))
    if np.array_equal(*right):
        return "not shown: equal"
    verdict = "**holds**" if low > 1e-9 else "**reversed**" if high < -1e-9 else "not shown"
    return f"{verdict}: {value:+.1f} ({low:+.1f} to {high:+.1f})".replace("-", "−")


def rankings(claims, columns):
    """A table that tests each claim, that one choice beats another, on each column's results."""
    rows = [
        [f"{label(a)} beats {label(b)}", *(lead(column[a], column[b]) for column in columns.values())]
        for a, b in claims
    ]
    found = {
        word: [
            f"{row[0]} ({title})"
            for row in rows
            for title, cell in zip(columns, row[1:], strict=True)
            if word in cell
        ]
        for word in ("holds", "reversed")
    }
    summary = prose(f"""
            What holds: {"; ".join(found["holds"]) or "nothing"}. What is reversed:
            {"; ".join(found["reversed"]) or "nothing"}. This data cannot decide the rest.
        """)
    return f"{table(['Ranking in the paper', *(f'{title}: lead' for title in columns)], rows)}\n\n{summary}"


def grouped(results, key):
    groups = {}
    for result in results:
        groups.setdefault(result[key], []).append(result)
    return groups


class Page:
    """The page's sections: each is a method that yields paragraphs, and whose docstring is the heading."""

    def __init__(self, faces, crowd):
        self.extractor, self.crowd = Extractor(faces), crowd
        self.timelines = cache(self._timelines)

    def evaluation(self, *folders, methods=METHODS, repeats=REPEATS, detector="auto"):
        dataset = load_dataset(*(DATA / folder for folder in folders))
        return Evaluation(dataset, methods, repeats=repeats, detector=detector, extractor=self.extractor)

    def _timelines(self, method):
        gallery = protocols.photo_gallery(method=method)
        videos = (DATA / "programmes" / f"{name}.mp4" for name in protocols.PROGRAMMES)
        return [run_timeline(gallery, video, people=protocols.enrolled()) for video in videos]

    def naming(self):
        """Naming people in video"""
        yield prose("""
            These run the whole of `vfr identify`, at the default false-name rate of 0.01. **Timeline:**
            16 people are enrolled from photos, and named person-seconds are counted.
        """)
        yield table(
            ["Method", "Programme", "Precision", "Recall"],
            (
                [f"`{method}`", result["video"], percent(result, "precision"), percent(result, "recall")]
                for method in METHODS
                for result in self.timelines(method)
            ),
        )
        yield prose("""
            **Whole clips.** *Video to video* enrols the first clip of those 16, *signers* the first of each
            signer, and *crowd* the 16 people's photos and the crowd's. The other clips are tested. If
            enrolment refuses a clip, because several faces could be meant, its person is not enrolled. A
            wrong name on any face counts, a bystander's too. The video-to-video figures are optimistic: the
            number of samples a track gets was chosen with that check in view.
        """)
        checks = {"Video to video": protocols.video_to_video, "Signers": protocols.signers}
        counts = [(title, method, check(method)) for title, check in checks.items() for method in METHODS]
        crowd = protocols.crowd("neural", self.crowd)
        counts.append((f"Crowd, {crowd['people']:,} people", "neural", crowd))
        yield table(
            ["Check", "Method", "Enrolled people's clips with the right name", "Clips with a wrong name"],
            (
                [
                    title,
                    f"`{method}`",
                    f"{n['right']} of {n['of enrolled']}",
                    f"{n['wrong']} of {n['of all']}",
                ]
                for title, method, n in counts
            ),
        )
        yield "**Grouping** with `vfr cluster`, counted by pairs of clips."
        groups = {"Clips": protocols.grouping("neural"), "Speakers": strangers.speaker_groups()}
        yield table(
            ["Data", "Precision", "Recall"],
            ([data, *(f"{100 * score:.1f}" for score in scores.values())] for data, scores in groups.items()),
        )

    def company(self):
        """Several people in one video"""
        yield prose("""
            The `neural` timelines, by the number of people on screen. More panels also mean smaller
            faces.
        """)
        yield table(
            ["Programme", "On screen", "Person-seconds", "Precision", "Recall"],
            (
                [
                    r["video"],
                    r["on_screen"],
                    r["person_seconds"],
                    percent(r, "precision"),
                    percent(r, "recall"),
                ]
                for whole in self.timelines("neural")
                for r in by_company(whole)
            ),
        )

    def real_footage(self):
        """Real footage, profiles, turned and dark clips"""

        def rows(results):
            return ([title, *map(counted, counts.values())] for title, counts in results.items())

        whole, appearances = footage.shot()["whole"]
        yield prose(f"""
            These use `neural`, as `benchmarks/footage.py` runs them. **Boxes** are those that `--annotate`
            draws at 60 labelled moments of the footage. A face is found if it and a box hold each other's
            centres, and a *ghost* is a box on no labelled face. The labels began as YuNet's candidates, and
            vfr's tracker was developed on these clips, so expect less elsewhere. In the sitcom's shot in
            which one of two people turns away for 3 s, vfr gives {appearances} appearances, of which {whole}
            last the whole shot.
        """)
        yield table(["Boxes of", "Faces found", "Ghosts"], rows(footage.boxes()))
        yield prose(f"""
            **Profiles.** 100 people are enrolled from four frontal photos, and sought in four profiles. The
            loop detects from a score of {footage.LENIENT}, and names at a fixed cosine. That gives more
            names, but makes no allowance for strangers who resemble the enrolled.
        """)
        both = {"vfr": strangers.profiles(), "Every-frame loop": footage.profiles_by_loop()}
        yield table(["", "Found", "Right name", "Another's name"], rows(both))
        yield prose("""
            Profiles are best enrolled too. Here fifty of those people are sought in two other profiles, and
            the other fifty, in profile, are strangers.
        """)
        yield table(["Enrolled", "Right", "False"], rows(strangers.profile_exemplars()))
        yield prose("""
            **Turned and dark clips.** The first 4 s of each clip are altered and encoded again (x264, CRF
            18). The 16 people are enrolled from photos. Names are counted for the clips that get theirs
            unaltered.
        """)
        turned = footage.kept_names(footage.rotated, footage.ANGLES)
        dark = footage.kept_names(footage.dimmed, footage.BRIGHTNESS)
        altered = {f"Turned by {angle}°": counts for angle, counts in turned.items()}
        altered |= {f"At {level:.0%} of the brightness": counts for level, counts in dark.items()}
        yield table(["Clips", "Names kept", "Clips with a wrong name"], rows(altered))

    def kinds(self):
        """False names by kind of picture"""
        yield prose("""
            `neural` at the default rate of 1%, through `Gallery` and `identify`, as
            `benchmarks/strangers.py` runs them. *False* is the share of strangers' files that get a name,
            and *right* that of enrolled people's other files that get theirs. The calibration has seen none
            of these people. But the few constants of [the model of
            strangers](recognition.md#strangers-like-this-face) were chosen with these checks in view, so
            they are somewhat optimistic.
        """)
        speakers, orl = strangers.speakers(), strangers.orl()
        yield table(
            ["Gallery", "False", "Right"],
            [
                [
                    "Speakers: one clip of each, less the person who is the stranger",
                    counted(speakers["false"]),
                    counted(speakers["right"]),
                ],
                ["Speakers: one person", "–", counted(speakers["right alone"])],
                ["ORL: five photos each of half the people", counted(orl["false"]), counted(orl["right"])],
            ],
        )

        yield "### One thing shared by all"
        sizes = [f"{size} enrolled" for size in strangers.SIZES]
        yield prose("""
            The gallery and the strangers are the crowd's photos, all altered in one way. Each figure is
            over five galleries, enrolled with `force`: 1,000 strangers' photos, and the second photos of
            100 enrolled people. A photo in which no face is found counts as not named. *Seen* is whether
            the calibration was fitted to this alteration, on other people.
        """)
        yield table(
            ["Condition", "Seen", *(f"False, {size}" for size in sizes), f"Right, {sizes[0]}"],
            (
                [
                    how.__name__.replace("_", " ").capitalize(),
                    "Yes" if how in conditions.FITTED else "No",
                    *map(share, counts.values()),
                ]
                for how, counts in strangers.shared_conditions().items()
            ),
        )

        yield "### Enrolling more"
        yield "Of the files that were named with one source a person, those that lose their name."
        yield table(
            ["Added", "Lost"], ([added, counted(count)] for added, count in strangers.more_sources().items())
        )

    def populations(self):
        """False names by population"""
        yield prose("""
            As above: false names among the last 200 photos of a group, with its first photos enrolled. In the
            last column, two of the group are enrolled among 18 people of the crowd. Some people recur in the
            set, and a name for one of them counts as false here. The set does not say who they are, so it
            gives no right names.
        """)
        groups = strangers.populations()
        galleries = list(next(iter(groups.values())))
        groups["mean"] = {key: sum(own[key] for own in groups.values()) for key in galleries}
        yield table(
            ["Group", *galleries],
            (
                [group.replace("_", " ").capitalize(), *map(share, own.values())]
                for group, own in groups.items()
            ),
        )

    def rates(self):
        """False names at other rates and gallery sizes"""
        outside = sorted(path.name for path in (DATA / "crowd").iterdir())[1::2]
        crowd = (Item(str(p), name) for name in outside for p in (DATA / "crowd" / name).iterdir())
        people = Dataset([*crowd, *load_dataset(DATA / "photos", DATA / "clips").items])
        results = list(Evaluation(people, METHODS, extractor=self.extractor).open_set([10, 100, 1000]))
        yield prose(f"""
            The open-set protocol on {len(people.people):,} people whom the calibration never saw: the other
            half of the crowd, and the 31 people on video. Galleries are enrolled from photos. *People* is
            the gallery's size, and *Requested* the false-name rate asked for. Each measured rate is
            followed by the count and by a one-sided 95% bound that allows for trials sharing people. **The
            low rates rest on photos**: 31 people on video can show no rate below about 9%, and a thousand
            on photos none below 0.3%. Right names are those of enrolled people's other photos, and of their
            clips.
        """)
        rows = [
            (result, [result.outcomes.where(result.outcomes.is_photo == kind) for kind in (True, False)])
            for result in results
        ]
        yield table(
            [
                "Method",
                "People",
                "Requested",
                "False: photos",
                "False: clips",
                "Right: photos",
                "Right: clips",
            ],
            (
                [
                    f"`{r['method']}`",
                    f"{r['gallery']:,}",
                    f"{100 * r['false_name_rate']:g}",
                    *open_cells(*parts),
                ]
                for r, parts in rows
            ),
        )
        yield excesses(
            (result, kind, part)
            for result, parts in rows
            for kind, part in zip(("photos", "clips"), parts, strict=True)
        )

    def rooms(self):
        """False names in one room"""
        yield prose("""
            One room and camera make strangers more alike. Here everyone shares them. The signers are five
            people, so their trials are far from independent, and vfr was developed with them in view.
        """)
        rooms = [("Signers", r) for r in self.evaluation("signers").open_set([1, 4], RATES[:2])]
        yield table(
            ["Data", "Method", "People", "Requested", "False", "Right"],
            (
                [
                    data,
                    f"`{r['method']}`",
                    r["gallery"],
                    f"{100 * r['false_name_rate']:g}",
                    *open_cells(r.outcomes),
                ]
                for data, r in rooms
            ),
        )
        yield excesses((result, data, result.outcomes) for data, result in rooms)

    def ranking(self):
        """Ranking a closed set"""
        yield prose(f"""
            Rank-1, as `vfr evaluate DATASET --repeats {REPEATS}` gives it. A probe in which no face is
            found is a miss. `exemplar` and `graph` find faces with Viola-Jones, and take ORL's pictures
            whole.
        """)
        evaluations = {
            "Clips, `videos`": self.evaluation("clips"),
            "Clips, `videos`, `--detector yunet`": self.evaluation("clips", detector="yunet"),
            "Photos and clips, `photos-to-videos`": self.evaluation("photos", "clips", repeats=1),
            "Signers, `videos`": self.evaluation("signers"),
            "ORL, `photos`": self.evaluation("orl"),
        }
        yield table(
            ["Data and protocol", *(f"`{method}`" for method in METHODS)],
            ([title, *map(rank1, evaluation.closed_set())] for title, evaluation in evaluations.items()),
        )

    def exemplars(self):
        """See, Eswaran and Fauzi (2011)"""
        clips = self.evaluation("clips")
        yield prose(f"""
            Rank-1 under the paper's protocol, over {REPEATS} choices of training video: Viola-Jones, 32 ×
            32 pixels, seven exemplars, and otherwise [this implementation's defaults](exemplar-method.md).
            The clips are shorter than the paper's videos, and were not recorded for a study. A *lead* is
            the difference in rank-1 between two choices, on the same probes. The paper's ranking of them
            *holds* or is *reversed* if the lead's interval leaves out zero. Otherwise this data does not
            show it; no allowance is made for the number of comparisons.
        """)

        yield "### Table 1: choosing exemplars"
        yield "On the clips; after the slash, the paper's figure on Honda/UCSD."
        selectors = grouped(clips.experiment("selectors"), "selector")
        yield table(
            ["Selection", *map(label, experiments.SELECTOR_PROJECTIONS)],
            (
                [
                    label(name),
                    *(f"{rank1(r)} / {p:.2f}" for r, p in zip(selectors[name], published, strict=True)),
                ]
                for name, published in PUBLISHED_SELECTORS.items()
            ),
        )
        claims = [("sthac-global", name) for name in experiments.SELECTORS[:4]] + [("sthac-local", "hac")]
        yield "Leads are in points, and here they are the mean over the four projections."
        yield rankings(claims, {"Clips": selectors})

        yield "### Table 2: projections"
        evaluations = {"Clips": clips, "Signers": self.evaluation("signers"), "ORL": self.evaluation("orl")}
        columns = {
            title: grouped(s.experiment("projections"), "projection") for title, s in evaluations.items()
        }
        yield beside_published("Projection", columns, PUBLISHED_PROJECTIONS)
        yield rankings([("ndmp", name) for name in experiments.PROJECTIONS[:-1]], columns)
        if all(
            np.array_equal(c["ndmp"][0].outcomes.rank, c["npe"][0].outcomes.rank) for c in columns.values()
        ):
            yield prose("""
            NDMP and NPE rank every probe alike. By default both keep all their axes and whiten the same
            matrix, so NDMP's graph of other people only rotates the space.
        """)

        yield "### Table 3: classifiers"
        del evaluations["ORL"]
        columns = {
            title: grouped(s.experiment("classifiers"), "classifier") for title, s in evaluations.items()
        }
        yield beside_published("Classifier", columns, PUBLISHED_CLASSIFIERS)
        names = experiments.CLASSIFIERS
        yield rankings(
            [*(("edbn", name) for name in names[:3]), (names[2], names[1]), (names[1], names[0])], columns
        )

    def graphs(self):
        """Mahalingam and Kambhamettu"""
        evaluation = self.evaluation("photos", "clips", repeats=1)
        sizes = {
            i.path: self.extractor.footage(i, "viola-jones").sizes
            for i in evaluation.dataset.items
            if not i.is_photo
        }
        sizes = {path: np.median(own) if len(own) else 0 for path, own in sizes.items()}
        middle = np.median(list(sizes.values()))
        results = list(evaluation.experiment("stages"))
        close = np.array([sizes[path] >= middle for path in results[0].outcomes.path])
        columns = {
            title: grouped((replace(r, outcomes=r.outcomes.where(mask)) for r in results), "stages")
            for title, mask in (("Close", close), ("Far", ~close))
        }
        columns["Clip to clip"] = grouped(self.evaluation("clips", repeats=1).experiment("stages"), "stages")
        yield prose(f"""
            Their Table 1, as **error rates**, with Viola-Jones and [this implementation's
            defaults](graph-method.md). Photos train and the clips are tested, as in the paper; *close*
            is the half of the clips whose faces have {middle:.0f} pixels or more. The paper had several
            posed photos of each person, where these are one to three news photos. *Clip to clip* trains
            on one clip instead.
        """)
        yield table(
            ["Method", *columns, "Paper: UTD close", "Paper: UTD moderate"],
            (
                [label(name), *(error_rate(column[name][0]) for column in columns.values()), *published]
                for name, published in PUBLISHED_ERRORS.items()
            ),
        )
        yield rankings([("both", "graphs"), ("both", "agmm"), ("both", "hmm"), ("graphs", "agmm")], columns)

    def questions(self):
        """Short and degraded video"""
        evaluation = self.evaluation("clips", repeats=1)
        yield prose("""
            Rank-1 on the clips against the number of frames in a probe. Each person's first clip trains.
            The clips have 24 frames a second, of which every fifth is described.
        """)
        yield by_method("Frames", grouped(evaluation.experiment("lengths"), "frames"))
        yield prose("""
            The same with the probes' 112 × 112 crops degraded, at about one sample a second. `size` is the
            crop's side in pixels, `blur` a Gaussian's sigma in pixels, `noise` its sigma in grey levels,
            and `jpeg` the quality. Faces were found and aligned in the clean video, so this leaves out the
            detector's losses.
        """)
        yield by_method("Degradation", grouped(evaluation.experiment("degradations"), "degradation"))


SECTIONS = (
    "naming",
    "company",
    "real_footage",
    "kinds",
    "populations",
    "rates",
    "rooms",
    "ranking",
    "exemplars",
    "graphs",
    "questions",
)


def open_cells(*parts):
    measures = [part.measures() for part in parts]
    false = (
        f"{100 * m['false_names']:.2f} ({round(m['false_names'] * m['stranger_trials'])} of "
        f"{m['stranger_trials']:,}), ≤ {100 * m['false_names_bound']:.1f}"
        for m in measures
    )
    return [*false, *(percent(m, "right_names") for m in measures)]


def excesses(cells):
    """A sentence that lists where the measured false-name rate is more than twice the requested."""
    settings = {}
    for result, data, part in cells:
        if part.measures()["false_names"] > 2 * result["false_name_rate"]:
            setting = f"{result['gallery']:,} enrolled at {100 * result['false_name_rate']:g}%"
            settings.setdefault(f"`{result['method']}` on {data}", []).append(setting)
    over = [f"{what} ({', '.join(own)})" for what, own in settings.items()]
    if over:
        return prose(f"**The measured rate is more than twice the requested** for {'; '.join(over)}.")
    return "No measured rate is more than twice the requested."


def beside_published(title, columns, published):
    rows = (
        [
            label(name),
            *(rank1(column[name][0]) for column in columns.values()),
            *([f"{figure:.2f}" for figure in published.get(name, ())] or "––"),
        ]
        for name in columns["Clips"]
    )
    return table([title, *columns, "Paper: Honda/UCSD", "Paper: CMU MoBo"], rows)


def error_rate(result):
    ends = {"error": "rank1", "error_low": "rank1_high", "error_high": "rank1_low"}
    return percent({key: 1 - result[other] for key, other in ends.items()}, "error")


def by_method(title, groups):
    titles = [title, *(f"`{method}`" for method in METHODS)]
    return table(titles, ([name, *map(rank1, results)] for name, results in groups.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=", ".join(SECTIONS))
    parser.add_argument("--cache")
    parser.add_argument("--crowd")
    arguments = parser.parse_args()
    page = Page(arguments.cache, arguments.crowd)
    headings = {name: f"## {getattr(Page, name).__doc__}" for name in SECTIONS}
    for name in arguments.sections or SECTIONS:
        began = time.process_time()
        text = "\n\n".join([headings[name], *getattr(page, name)()]) + "\n"
        old = re.split(r"\n(?=## )", PAGE.read_text(encoding="utf-8"))[1:] if PAGE.exists() else []
        parts = {part.partition("\n")[0]: part for part in (*old, text)}
        ordered = (parts[heading] for heading in headings.values() if heading in parts)
        PAGE.write_text("\n".join([INTRODUCTION, *ordered]), encoding="utf-8")
        print(f"{name}: {time.process_time() - began:.0f} CPU seconds", file=sys.stderr, flush=True)


if __name__ == "__main__":
    main()
