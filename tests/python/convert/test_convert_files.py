# SPDX-License-Identifier: GPL-3.0-or-later
"""What `gpufft convert` reads, writes and refuses."""

import json
import os
import subprocess
import sys

import pytest
import yaml
from command_runner import COMMAND, refusal
from saved_flowgraphs import SPECTROMETER, convert, flowgraph, said

# The | marks where the prefix belongs.
BY_HAND = """\
# Größe: 🛰 id: fft_vxx
options: {parameters: {id: graph, title: 'id: fft_vxx'}, states: {}}
blocks:
-   name: fft_vxx
    id:   |fft_vxx   # the one that runs
    parameters:
        comment: "two lines,
            id: fft_vxx"
        fft_size: 1024
    states: {coordinate: &place [8, 8.0]}
- {"name": "power", "id": "|blocks_complex_to_mag", "states": {"coordinate": *place}}
- {name: spare, id: fft_vxx, states: {state: disabled}}

connections:
- {src_blk_id: fft_vxx, src_port_id: '0', snk_blk_id: power, snk_port_id: 0, params: {}}
metadata: {file_format: 2}"""
GOOD = flowgraph(SPECTROMETER)


@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_ids_change(tmp_path, start, newline):
    text = start + BY_HAND.replace("\n", newline)
    result = convert(tmp_path, text.replace("|", ""))
    assert result.content.decode() == text.replace("|", "gpufft_")


def shared(data):
    """PyYAML then writes an anchor and aliases."""
    data["blocks"][-1]["parameters"] = data["blocks"][-2]["parameters"]
    return yaml.safe_dump(data)


def with_named_parts(data):
    keys = ("src_blk_id", "src_port_id", "snk_blk_id", "snk_port_id")
    connections = [dict(zip(keys, each)) for each in data["connections"]]
    return yaml.safe_dump(data | {"connections": connections}, indent=4)


def without_parameters(data, **rest):
    blocks = [
        {"name": "real", "id": each["id"], **rest} if each["name"] == "real" else each
        for each in data["blocks"]
    ]
    return yaml.safe_dump(data | {"blocks": blocks})


LAYOUTS = {
    "JSON": json.dumps,
    "flow": lambda data: yaml.safe_dump(data, default_flow_style=None),
    "Windows": lambda data: yaml.safe_dump(data, indent=6, line_break="\r\n"),
    "named parts": with_named_parts,
    "aliases": shared,
    "no parameters": without_parameters,
    "blank parameters": lambda data: without_parameters(data, parameters=None),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_device_and_a_glance_go_into_any_layout(tmp_path, layout):
    changes = {"plot_glance": {"id": "variable", "value": "1"}}
    data = yaml.safe_load(flowgraph("radio fir plot; file throttle real speaker", **changes))
    data["blocks"].sort(key=lambda block: block["name"] in ("real", "fir"))
    written = yaml.safe_load(convert(tmp_path, LAYOUTS[layout](data)).content)
    devices = {each["name"]: each["parameters"].get("device") for each in written["blocks"]}
    assert [devices[name] for name in ("fir", "plot_glance_", "real")] == [None, None, '"cpu"']
    pairs = [
        (each["src_blk_id"], each["snk_blk_id"]) if "src_blk_id" in each else (each[0], each[2])
        for each in written["connections"]
    ]
    assert {("fir", "plot_glance_"), ("plot_glance_", "plot")} < set(pairs)
    assert len(pairs) == len(data["connections"]) + 1


def test_nothing_in_the_flowgraph_is_run(tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    changes = {
        "total": {"decim": code},
        "dft": {"window": code},
        "variable": {"value": code},
        "import": {"imports": code},
        "epy_module": {"source_code": code},
        "epy_block": {"_source_code": code},
    }
    assert "total" in convert(tmp_path, flowgraph(SPECTROMETER, **changes)).rows("swapped")
    assert not (tmp_path / "ran").exists()


def test_a_name_cannot_steer_the_terminal(tmp_path):
    lines = said(tmp_path, GOOD.replace(" dft\n", ' "d\\e[2J\\nft"\n'))
    assert lines[3].startswith("  d\\x1b[2J\\nft ")


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_the_input_is_never_written_over(tmp_path, link):
    source = target = tmp_path / "in.grc"
    source.write_text(GOOD)
    if link:
        link(source, target := tmp_path / "link.grc")
    assert "would overwrite the input" in refusal(2, "convert", source, "-o", target)
    assert source.read_text() == GOOD


BAD = {
    "no options block": ["", "just words", "[1, 2]", "id: fft_vxx\nfile_format: 1"],
    "line 2 is not valid YAML": ["options:\n\tparameters: {}", "a: 1\nb: !!python/name:os.nice"],
    "not UTF-8": [GOOD.encode("utf-16"), b"# Gr\xf6\xdfe\n" + GOOD.encode()],
    "not text": [bytes(100)],
    "nested too deeply": ["[" * 100000],
    "larger than 4 MiB": [GOOD + " " * (4 << 20)],
    "file_format": [GOOD.replace("file_format: 1", "file_format: 3")],
    "`blocks` of the flowgraph is not a list": ["options: {}\nblocks: 3"],
    "block number 1 lacks": ["options: {}\nblocks: [{name: a}]", "options: {}\nblocks: [3]"],
    "`parameters` of a is not": ["options: {}\nblocks: [{name: a, id: b, parameters: 1}]"],
    "connection number 1": ["options: {}\nconnections: [[a, '0', b]]"],
    "two enabled blocks are named dft": [GOOD.replace("name: log", "name: dft")],
    "the id of dft is not plain": [GOOD.replace("id: fft_vxx", "id: &shared fft_vxx")],
    "XML, but not": ["<html></html>", "<!DOCTYPE flow_graph><flow_graph/>"],
    "its XML: it has no options block": ["<flow_graph></flow_graph>"],
    "line 2": ["<flow_graph>\n<block></flow_graph>"],
}


@pytest.mark.parametrize(
    ("cause", "content"),
    [pytest.param(cause, each, id=cause) for cause, contents in BAD.items() for each in contents],
)
def test_a_bad_file_gets_one_line_and_the_old_output_stays(tmp_path, cause, content):
    source, target = tmp_path / "in.grc", tmp_path / "out.grc"
    source.write_bytes(content.encode() if isinstance(content, str) else content)
    target.write_text("yesterday's")
    line = refusal(1, "convert", source, "-o", target)
    assert cause in line
    assert "in.grc: " in line
    assert target.read_text() == "yesterday's"
    assert set(tmp_path.iterdir()) == {source, target}


def test_wrong_paths_are_named(tmp_path):
    source = tmp_path / "in.grc"
    assert "No such file" in refusal(1, "convert", source, "-o", tmp_path / "out.grc")
    source.write_text(GOOD)
    assert "--output" in refusal(2, "convert", source)
    assert "is a folder" in refusal(2, "convert", source, "-o", tmp_path)
    assert "no folder" in refusal(1, "convert", source, "-o", tmp_path / "absent/out.grc")


def test_in_a_pipe_the_report_goes_to_standard_error():
    command = [*COMMAND, "convert", "/dev/stdin", "-o", "/dev/stdout"]
    result = subprocess.run(command, input=GOOD, capture_output=True, text=True, check=True)
    assert yaml.safe_load(result.stdout)["blocks"][2]["id"] == "gpufft_fft_vxx"
    assert result.stderr.startswith("Swapped")


def test_without_pyyaml_the_command_says_what_to_install():
    script = (
        "import sys; sys.modules['yaml'] = None; from gnuradio.gpufft._cli import main;"
        "sys.exit(main(['convert', 'a', '-o', 'b']))"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "install python3-yaml" in result.stderr
