"""The peers of the speed comparison: plain OpenCV loops, and decoding alone.

    python benchmarks/peers.py every-frame|sampled VIDEO    prints [name, start, end] for each face
    python benchmarks/peers.py decode VIDEO...
    python benchmarks/peers.py enrol FOLDER

The loops use vfr's two networks, through OpenCV. They enrol the photos of the people in enrolled.txt.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
MODELS = Path(os.environ.get("VFR_MODELS", SHARED / "models"))
SAME_PERSON = 0.363  # the least cosine at which the loops give a name


def sface_for_opencv():
    """OpenCV cannot load the published file until the weights are struck off its list of inputs."""
    path = Path(tempfile.gettempdir(), "vfr-benchmark-sface.onnx")
    if not path.exists():
        import onnx

        model = onnx.load(MODELS / "face_recognition_sface_2021dec_int8bq.onnx")
        del model.graph.input[1:]
        onnx.save(model, path)
    return str(path)


class Loop:
    """Detects and names the faces in each frame on its own, with OpenCV and no tracking."""

    def __init__(self):
        import cv2

        self.detector = cv2.FaceDetectorYN.create(
            str(MODELS / "face_detection_yunet_2023mar_int8bq.onnx"), "", (320, 320)
        )
        self.network = cv2.FaceRecognizerSF.create(sface_for_opencv(), "")
        self.names, self.templates = [], []

    def detect(self, bgr):
        self.detector.setInputSize(bgr.shape[1::-1])
        faces = self.detector.detect(bgr)[1]
        return [] if faces is None else faces

    def embed(self, bgr, face):
        vector = self.network.feature(self.network.alignCrop(bgr, face))[0]
        return vector / (vector @ vector) ** 0.5

    def enrol(self, people):
        import cv2

        for name, photos in people.items():
            vectors = []
            for bgr in (cv2.imread(str(path)) for path in photos):
                if len(faces := self.detect(bgr)):
                    off_centre = abs(faces[:, :2] + faces[:, 2:4] / 2 - [bgr.shape[1] / 2, bgr.shape[0] / 2])
                    vectors.append(self.embed(bgr, faces[off_centre.sum(axis=1).argmin()]))
            if vectors:
                self.names.append(name)
                self.templates.append(sum(vectors) / (sum(vectors) @ sum(vectors)) ** 0.5)
        return self

    def name_faces(self, bgr):
        for face in self.detect(bgr):
            scores = self.templates @ self.embed(bgr, face)
            yield self.names[scores.argmax()] if scores.max() >= SAME_PERSON else None


def photos_in(folders):
    return {folder.name: sorted(folder.iterdir()) for folder in folders}


def enrolled_loop():
    names = (SHARED / "data/enrolled.txt").read_text().split()
    return Loop().enrol(photos_in(SHARED / "data/photos" / name for name in names))


def identify(video, sampled):
    import cv2

    loop, capture = enrolled_loop(), cv2.VideoCapture(video)
    rate = capture.get(cv2.CAP_PROP_FPS)
    step, index = round(rate / 5) if sampled else 1, 0
    while capture.grab():
        if index % step == 0:
            bgr = capture.retrieve()[1]
            if sampled:
                bgr = cv2.resize(bgr, (640, round(640 * bgr.shape[0] / bgr.shape[1])))
            for name in loop.name_faces(bgr):
                print(json.dumps([name, index / rate, (index + step) / rate]))
        index += 1


def decode(video):
    import av

    with av.open(video) as container:
        stream = container.streams.video[0]
        stream.thread_type = "AUTO"
        for _ in container.decode(stream):
            pass


if __name__ == "__main__":
    job, *paths = sys.argv[1:]
    for path in paths:
        if job == "decode":
            decode(path)
        elif job == "enrol":
            print(len(Loop().enrol(photos_in(sorted(Path(path).iterdir()))).names))
        else:
            identify(path, sampled=job == "sampled")
