# SPDX-License-Identifier: GPL-3.0-or-later
"""In a forked child an object works or raises. A hang ends the child by its alarm."""

import pytest
from processes import python

FORKING = """
    import signal, traceback, warnings
    warnings.simplefilter("ignore", DeprecationWarning)

    def in_child(action):
        child = os.fork()
        if not child:
            signal.alarm(60)
            try:
                action()
                print("works", flush=True)
            except RuntimeError as error:
                print(error, flush=True)
            except BaseException:
                traceback.print_exc()
                os._exit(1)
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0

    def keep_calling(action):
        called = threading.Event()

        def loop():
            while True:
                action()
                called.set()

        threading.Thread(target=loop, daemon=True).start()
        called.wait()

    def check(transform):
        np.testing.assert_allclose(transform(x)[:, 0], 64)

    x = np.ones((1 << 14, 64), np.complex64)
"""


def test_an_idle_object_on_the_cpu_works_and_can_be_dropped():
    output = python(
        FORKING,
        """
        held = [gpufft.Transform(64, nthreads=4)]
        check(held[0])
        in_child(lambda: [check(held[0]), check(held[0]), in_child(held.clear), held.clear()])
        check(held[0])
        """,
    )
    assert output.splitlines() == ["works"] * 2


def test_an_object_that_another_thread_was_using_raises():
    output = python(
        FORKING,
        """
        transform, y = gpufft.Transform(64, nthreads=2), np.empty_like(x)
        for _ in range(2):
            keep_calling(lambda: transform(x, y))
        for _ in range(20):
            in_child(lambda: check(transform))
        """,
    )
    refusal = "the transform was in use when the process forked: make a new one"
    assert set(output.splitlines()) - {"works"} == {refusal}


@pytest.mark.parametrize(
    "busy",
    ["gpufft.Transform(next(sizes))", "block.set_taps(np.ones(next(sizes) * 7))"],
)
def test_a_child_plans_though_another_thread_was_planning(busy):
    output = python(
        FORKING,
        f"""
        import itertools
        sizes, block = itertools.cycle(range(2, 30)), gpufft.fft_filter_fff(1, [1])
        keep_calling(lambda: {busy})
        for _ in range(20):
            in_child(lambda: [check(gpufft.Transform(64)), block.set_taps(block.taps())])
        """,
    )
    assert "works" in output


def test_an_object_on_a_gpu_raises_and_still_serves_the_parent(gpu):
    output = python(
        FORKING,
        f"""
        held = [gpufft.Transform(64, device="{gpu}")]
        in_child(lambda: check(held[0]))
        in_child(held.clear)
        check(held[0])
        """,
    )
    assert output.splitlines() == [
        f"what was made on {gpu}:0 cannot be used in a forked child",
        "works",
    ]


def test_blocks_run_in_a_child_or_are_dropped_there(tmp_path):
    output = python(
        FORKING,
        f"""
        import json, pathlib, time
        path = pathlib.Path("{tmp_path}/log.sigmf-meta")
        held = [
            gpufft.spectrum_monitor(64, 1e6, average=4, nthreads=2, device="cpu"),
            gpufft.burst_detector(64, mask=-10),
            gpufft.annotation_sink(path),
        ]
        time.sleep(0.05)  # The sink's thread comes to wait.

        def run():
            graph = gr.top_block()
            graph.connect(blocks.vector_source_c(x[:100].ravel()), *held[:2])
            graph.msg_connect(held[1], "events", held[2], "events")
            graph.run()
            assert json.loads(path.read_text())["annotations"]

        in_child(held.clear)
        in_child(lambda: [run(), held.clear()])
        """,
    )
    # On a new machine, GNU Radio's first flowgraph logs how it maps its rings.
    assert [line for line in output.splitlines() if "vmcircbuf" not in line] == ["works"] * 2
