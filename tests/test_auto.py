"""The rule by which `auto` chooses, and the known scene on which `indirect` must prove itself."""

import weakref

import numpy as np
import pytest

import occlude
from harness.stage import look, paint
from occlude import known_scene
from occlude.culling.indirect import passes, programs
from occlude.gl import current
from support import programs as processes


@pytest.fixture
def unproven(driver, monkeypatch):
    driver.skip_unless_it_runs("indirect")
    monkeypatch.setattr(known_scene, "_faults", weakref.WeakKeyDictionary())
    return monkeypatch


@pytest.mark.parametrize("delay", [0, 3])
def test_it_takes_indirect_where_that_works(unproven, driver, make_stage, delay):
    driver.reset(delay)
    assert make_stage("auto").renderer.engine == "indirect"
    assert not driver.faults


def test_it_takes_queries_on_gl_3_3(driver, make_stage):
    driver.reset(plain_3_3=True)
    assert make_stage("auto").renderer.engine == "queries"


@pytest.mark.parametrize(
    ("fault", "message"),
    [("loses", "picture of a known scene is wrong"), ("keeps", "draws what is hidden"), ("syntax", "do not compile")],
)
def test_a_driver_that_breaks_indirect_gets_queries_and_a_warning(unproven, make_stage, fault, message):
    read = programs._read
    if fault == "loses":
        unproven.setattr(passes.Passes, "test", lambda *_: None)
    else:
        line = "layout(early_fragment_tests) in;"
        unproven.setattr(programs, "_read", lambda name: read(name).replace(line, "" if fault == "keeps" else "?"))
    with pytest.warns(UserWarning, match=message):
        stage = make_stage("auto")
    stage.wall()
    stage.assert_culled(stage.ball())
    assert stage.stats.engine == "queries"
    with pytest.raises(occlude.ContextError, match=message):
        occlude.Renderer(stage.scene, stage.driver.ctx, "indirect")


def test_many_states_make_it_fall_back(unproven, make_stage):
    stage = make_stage("auto")
    for number in range(40):
        stage.ball((number / 9, 0, 0), material=paint(1, 0, 0, alpha_mode="mask", alpha_cutoff=number / 50))
        assert stage.frame().engine == ("indirect" if number < 32 else "queries")


def test_a_renderer_made_inside_a_query_of_the_host_still_draws(unproven, driver, make_stage):
    with driver.ctx.query(samples=True):
        stage = make_stage("auto")
    stage.wall()
    stage.assert_culled(stage.ball())


def test_no_shader_is_compiled_and_no_buffer_resized_in_play(unproven, make_stage):
    stage = make_stage("auto")
    stage.wall()
    stage.ball()
    stage.settle()
    for name in ("program", "compute_shader", "buffer"):
        unproven.setattr(stage.driver.ctx, name, lambda *_, **__: pytest.fail("made in play"), raising=False)
    unproven.setattr("moderngl.Buffer.orphan", lambda *_: pytest.fail("resized in play"))
    for x in np.linspace(0, 9, 10):
        stage.target.clear()
        stage.renderer.draw(look((x, 0, 10)), stage.projection)
        stage.driver.ctx.finish()
    assert stage.renderer.is_visible(list(stage.scene)[1])


def test_on_a_3_3_context_with_the_extensions(driver):
    """As NVIDIA gives when 3.3 is asked for."""
    driver.skip_unless_it_can_be_held_back()
    driver.skip_unless_it_runs("indirect")
    output = processes.run("-m", "occlude", "info", MESA_GL_VERSION_OVERRIDE="3.3", MESA_GLSL_VERSION_OVERRIDE="330")
    assert "OpenGL 3.3" in output.stdout
    assert output.stdout.split()[-1] == "indirect"


def test_no_gl_call_is_made_where_the_system_says_that_no_context_is_current(plain_stage, monkeypatch):
    """On macOS it would crash."""
    api = plain_stage.renderer.pipeline.context.api
    with monkeypatch.context() as patch:
        patch.setattr(current, "may_have_context", lambda: False)
        for name in ("GetString", "IsVertexArray", "GetIntegerv"):
            patch.setattr(api, name, lambda *_: pytest.fail("a GL call"))
        with pytest.raises(occlude.ContextError, match="no OpenGL context"):
            plain_stage.renderer.draw(plain_stage.view, plain_stage.projection)
        with pytest.raises(occlude.ContextError, match="no OpenGL context"):
            occlude.Renderer(plain_stage.scene)
        plain_stage.renderer.release()
