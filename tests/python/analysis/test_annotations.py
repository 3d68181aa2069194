# SPDX-License-Identifier: GPL-3.0-or-later
"""The annotations that an analysis writes: what they hold, what they name and what they spare."""

import json
import logging
import tarfile

import numpy as np
import pytest
from bursts import add_detector, monitored, time_tag
from command_runner import refusal, strict_json
from gnuradio import gpufft
from recording_files import chunk, format_chunk, metadata, noise, read, riff, tone, write_sigmf

sigmf = pytest.importorskip("sigmf")

SCENE = noise(100000)
SCENE[60000:70000] += tone(10000, 1 / 4, 0.02)
NOTE = {"core:sample_start": 5, "core:sample_count": 1, "core:comment": "the doorbell"}


def annotate(source, path, **keywords):
    """What is written, which the official validator must accept."""
    gpufft.analyze(source, annotations=path, **keywords)
    meta = strict_json(path.read_text())
    sigmf.validate.validate(meta)
    return meta


@pytest.fixture
def raw(tmp_path):
    SCENE.tofile(path := tmp_path / "take_100M_1000k.cf32")
    return path


def test_the_analysis_and_the_sink_write_the_same_annotation(tmp_path, raw):
    settings = {"overlap": 0.5, "average": 8, "center_freq": 1e8, "device": "cpu"}
    graph, monitor = monitored(SCENE, rate=1e6, tags=[time_tag(0, 1735689600)], **settings)
    sink = gpufft.annotation_sink(tmp_path / "sink")
    graph.msg_connect(add_detector(graph, monitor)[0], "events", sink, "events")
    graph.run()
    (expected,) = json.loads((tmp_path / "sink").read_text())["annotations"]
    meta = annotate(raw, tmp_path / "a", fft_size=1024, time=1735689600, **settings)
    assert meta["annotations"] == [pytest.approx(expected, abs=0.01)]
    assert {"core:comment", "core:generator", "gpufft:datetime", "gpufft:snr_db"} <= expected.keys()


def test_the_recordings_own_metadata_is_kept(tmp_path):
    captures = [{"sample_start": 1000, "frequency": 1e8, "datetime": "2025-01-01T00:00:00.5Z"}]
    extension = {"name": "antenna", "version": "1.0.0", "optional": True}
    meta = metadata(captures=captures, author='Zoë "}\n', offset=1000, extensions=[extension])
    own = [{"core:sample_start": 1000}, NOTE | {"core:sample_start": 90000, "antenna:a": [{}]}]
    path = write_sigmf(tmp_path, SCENE, meta | {"annotations": own})
    written = annotate(path, tmp_path / "out.sigmf-meta")

    before, added, after = written["annotations"]
    assert ([before, after], written["captures"]) == (own, meta["captures"])
    assert written["global"].pop("core:extensions")[0] == meta["global"].pop("core:extensions")[0]
    assert written["global"].items() >= meta["global"].items()
    assert added["core:sample_start"] == 1000 + gpufft.analyze(path).bursts[0].sample_start
    assert added["core:freq_lower_edge"] < 100.25e6 < added["core:freq_upper_edge"]


def test_more_annotations_than_wait_in_memory_stay_whole_and_in_order(tmp_path):
    own = [NOTE | {"core:sample_start": 2 * index} for index in range(40000)]
    path = write_sigmf(tmp_path, SCENE, metadata() | {"annotations": own})
    gpufft.analyze(path, annotations=tmp_path / "out")
    written = json.loads((tmp_path / "out").read_text())["annotations"]
    assert [each for each in written if "core:label" not in each] == own != written
    assert written == sorted(written, key=lambda each: each["core:sample_start"])


def test_beside_a_sigmf_pair_under_another_name_it_opens_with_its_data(tmp_path):
    annotate(write_sigmf(tmp_path, SCENE), out := tmp_path / "bursts.sigmf-meta")
    assert np.array_equal(sigmf.sigmffile.fromfile(str(out)).read_samples(), SCENE)
    assert np.array_equal(read(out)[1], SCENE)


def test_beside_an_archive_it_opens_with_its_data(tmp_path):
    (tmp_path / "in").mkdir()
    write_sigmf(tmp_path / "in", SCENE, metadata(captures=[{"sample_start": 9}]))
    with tarfile.open(tmp_path / "take.sigmf", "w") as archive:
        archive.add(tmp_path / "in", "take")
    annotate(tmp_path / "take.sigmf", tmp_path / "bursts.sigmf-meta")
    assert np.array_equal(read(tmp_path / "bursts.sigmf-meta")[1], SCENE)


@pytest.mark.parametrize(
    ("content", "folder", "cause"),
    [
        (riff(format_chunk(24), chunk(b"data", bytes(6000))), ".", "24-bit"),
        (riff(format_chunk(), *[chunk(b"data", bytes(4000))] * 2), ".", "several chunks"),
        (riff(format_chunk(), chunk(b"data", bytes(4000))), "away", "another folder"),
    ],
    ids=["24 bits", "chunks", "away"],
)
def test_a_note_says_why_it_cannot_point_at_the_samples(tmp_path, caplog, content, folder, cause):
    pytest.importorskip("soundfile")
    caplog.set_level(logging.INFO, "gnuradio.gpufft")
    (tmp_path / "take.wav").write_bytes(content)
    (tmp_path / folder).mkdir(exist_ok=True)
    meta = annotate(tmp_path / "take.wav", tmp_path / folder / "take.sigmf-meta")
    assert meta["global"]["core:metadata_only"] is True
    assert cause in caplog.text


EDITS = {
    "an annotation at sample 5": lambda meta: meta["annotations"].insert(0, NOTE),
    "an annotation": lambda meta: meta["annotations"][0].update({"core:label": "door"}),
    "an annotation at": lambda meta: meta["annotations"][0].update({"core:comment": "door"}),
    "an annotation at sample": lambda meta: meta["annotations"][0].update({"my:note": 1}),
    "bursts": lambda meta: meta["annotations"].clear(),
    "bursts that": lambda meta: meta["annotations"][0].update({"core:sample_count": 7}),
    "bursts that were": lambda meta: meta["annotations"][0].update({"core:freq_lower_edge": 1e8}),
    "core:description": lambda meta: meta["global"].update({"core:description": "roof"}),
    "core:recorder": lambda meta: meta["global"].update({"core:recorder": "my radio"}),
    "core:datetime": lambda meta: meta["captures"][0].update(
        {"core:datetime": "2025-01-01T00:00Z"}
    ),
    "core:frequency": lambda meta: meta["captures"].append(
        {"core:sample_start": 9, "core:frequency": 1}
    ),
    "todo": lambda meta: meta.update(todo="measure the cable"),
}


@pytest.mark.parametrize("name", EDITS)
def test_what_a_user_added_is_never_replaced(tmp_path, raw, name):
    path = tmp_path / "notes.sigmf-meta"
    annotate(raw, path, average=2)
    meta = annotate(raw, path)
    assert len(meta["annotations"]) == 1
    EDITS[name](meta)
    path.write_text(json.dumps(meta))
    assert f"would replace {name}" in refusal(2, "spectrum", raw, "--annotations", path)
    assert json.loads(path.read_text()) == meta


def test_its_own_output_is_replaced_though_another_program_saved_it_again(tmp_path, raw):
    path = tmp_path / "out.sigmf-meta"
    first = annotate(raw, path, center_freq=0.1)
    annotate(path, again := tmp_path / "again.sigmf-meta", average=2)
    assert len(annotate(path, again)["annotations"]) == 2
    path.write_text(json.dumps(first, sort_keys=True, indent=1))
    assert annotate(raw, path)["captures"][0]["core:frequency"] == 1e8


@pytest.mark.parametrize("flaw", ["", ","])
def test_a_sidecar_written_by_hand_is_never_replaced(raw, flaw):
    text = json.dumps(metadata() | {"annotations": [NOTE]})[:-1] + flaw + "}"
    (path := raw.with_suffix(".sigmf-meta")).write_text(text, "utf-16")
    with pytest.raises(ValueError, match="would replace"):
        gpufft.analyze(raw, annotations=path)
    assert path.read_text("utf-16") == text


def test_another_recordings_metadata_is_never_replaced(tmp_path, raw):
    path = write_sigmf(tmp_path, SCENE)
    with pytest.raises(ValueError, match=r"metadata of take\.sigmf-data"):
        gpufft.analyze(raw, annotations=path)
    assert json.loads(path.read_text()) == metadata()


def test_copies_of_a_recordings_notes_may_be_replaced(tmp_path, raw):
    path = tmp_path / "out.sigmf-meta"
    path.write_text("anything else")
    noted = write_sigmf(tmp_path, SCENE, metadata(author="Zoë") | {"annotations": [NOTE]})
    assert NOTE in annotate(noted, path)["annotations"]
    assert NOTE not in annotate(raw, path)["annotations"]
