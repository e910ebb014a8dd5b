"""Turning frames into tracklets: following faces through time, and choosing which to sample.

`tracker.Tracker` links detections into tracks, with one `follower.Follower` for each `track.Track`, and
finds new faces by `searches`.
`tracklets.TrackletBuilder` samples each track's face when its `sampling.SamplingState` says so, and splits
the track where `identity` finds that the person changes. `pieces` rejoins what was split by mistake, and
`stillness` tells a poster from a person.
"""
