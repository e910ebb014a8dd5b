"""What vfr leaves to PyAV, whose releases have differed in it."""

from support.video import scenes, write_video
from vfr.media.video import Video


def test_tags_that_are_not_utf8_do_no_harm(tmp_path):
    path = write_video(tmp_path / "a.mkv", scenes(3))
    content = path.read_bytes()
    assert b"Lavf" in content
    path.write_bytes(content.replace(b"Lavf", b"caf\xe9"))
    with Video(path) as video:
        assert len(list(video.frames())) == 3
