"""A host that has set all the GL state it can, and a record of that state."""

import ctypes

from occlude.gl import enums as GL

from .late import FUNCTION

SWITCHES = {
    "BLEND": 0x0BE2, "CULL_FACE": 0x0B44, "DEPTH_TEST": 0x0B71, "DEPTH_CLAMP": 0x864F, "DITHER": 0x0BD0,
    "COLOR_LOGIC_OP": 0x0BF2, "FRAMEBUFFER_SRGB": 0x8DB9, "LINE_SMOOTH": 0x0B20, "MULTISAMPLE": 0x809D,
    "POLYGON_OFFSET_FILL": 0x8037, "POLYGON_SMOOTH": 0x0B41, "PRIMITIVE_RESTART": 0x8F9D,
    "PROGRAM_POINT_SIZE": 0x8642, "RASTERIZER_DISCARD": 0x8C89, "SAMPLE_ALPHA_TO_COVERAGE": 0x809E,
    "SAMPLE_ALPHA_TO_ONE": 0x809F, "SAMPLE_COVERAGE": 0x80A0, "SAMPLE_MASK": 0x8E51, "SCISSOR_TEST": 0x0C11,
    "STENCIL_TEST": 0x0B90, "TEXTURE_CUBE_MAP_SEAMLESS": 0x884F, "CLIP_DISTANCE0": 0x3000, "CLIP_DISTANCE5": 0x3005,
}  # fmt: skip
_BLENDING = (0x80C8, 0x80C9, 0x80CA, 0x80CB, 0x8009, 0x883D)
_ranges = ((0x0B00, 0x0E00), (0x2A00, 0x3008), (0x8000, 0x9400))
_TIMESTAMP = 0x8E28
_MEMORY_COUNTERS = (*range(0x87FB, 0x87FE), *range(0x9047, 0x904C))  # all of ATI_meminfo and NVX_gpu_memory_info
_LISTS = (0x86A3, 0x87FF, 0x8DF8)  # of any length
_known_names = {}


def snapshot(driver):
    """Every value that glGet will give on this driver, and those per texture unit and colour attachment."""
    assert driver.ctx.error == "GL_NO_ERROR"
    out = (ctypes.c_double * 64)()
    get = FUNCTION(None, ctypes.c_uint, ctypes.c_void_p)(driver.load_opengl_function("glGetDoublev"))
    if driver not in _known_names:
        _known_names[driver] = []
        for name in (name for limits in _ranges for name in range(*limits)):
            if name not in (_TIMESTAMP, *_MEMORY_COUNTERS, *_LISTS):
                get(name, out)
                if driver.ctx.error == "GL_NO_ERROR":
                    _known_names[driver].append(name)

    def read(name):
        out[:4] = 0, 0, 0, 0
        get(name, out)
        return out[:4]

    state = {hex(name): read(name) for name in _known_names[driver]}
    _ = driver.ctx.error  # a few names are valid on the first texture units only
    active = int(read(GL.ACTIVE_TEXTURE)[0])
    for unit in (*range(8), *range(45, 48), driver.ctx.default_texture_unit):
        driver.call("glActiveTexture", GL.TEXTURE0 + unit)
        for name in (GL.TEXTURE_BINDING_2D, GL.TEXTURE_BINDING_2D_ARRAY, GL.TEXTURE_BINDING_BUFFER, GL.SAMPLER_BINDING):
            state[hex(name), unit] = read(name)
    driver.call("glActiveTexture", active)
    integers = (ctypes.c_int * 4)()
    for index in range(8):
        state["blend", index] = driver.call("glIsEnabledi", GL.BLEND, index, result=ctypes.c_ubyte)
        for name in (GL.COLOR_WRITEMASK, 0x8A28, *(_BLENDING if driver.ctx.version_code >= 400 else ())):
            integers[:] = 0, 0, 0, 0
            driver.call("glGetIntegeri_v", name, index, integers)
            state[hex(name), index] = integers[:]
    for index in range(8 if driver.ctx.version_code >= 430 else 0):
        for name in (0x90D3, 0x90D4, 0x90D5):  # a storage binding's buffer, start and size
            driver.call("glGetIntegeri_v", name, index, integers)
            state[hex(name), index] = integers[0]
    for target in (GL.SAMPLES_PASSED, GL.ANY_SAMPLES_PASSED):
        driver.call("glGetQueryiv", target, GL.CURRENT_QUERY, integers)
        state["query", target] = integers[0]
    assert driver.ctx.error == "GL_NO_ERROR"
    return state


def changes(before, after):
    return {name: (value, after[name]) for name, value in before.items() if after[name] != value}


def set_hostile_state(driver):
    """Anything that could spoil a draw, short of choosing which pixels it may touch."""
    call, ctx = driver.call, driver.ctx
    program = ctx.program(vertex_shader="#version 330\nvoid main() { gl_Position = vec4(0); }")
    buffer = ctx.buffer(bytes(512))
    call("glUseProgram", program.glo)
    call("glBindVertexArray", driver.create("glGenVertexArrays"))
    later = [GL.DRAW_INDIRECT_BUFFER, GL.QUERY_BUFFER] if ctx.version_code >= 440 and not driver.plain_3_3 else []
    for target in (GL.ARRAY_BUFFER, GL.ELEMENT_ARRAY_BUFFER, GL.PIXEL_UNPACK_BUFFER, GL.TEXTURE_BUFFER, *later):
        call("glBindBuffer", target, buffer.glo)
    call("glBindBufferBase", 0x8A11, 0, buffer.glo)
    if later:
        call("glBindBufferBase", GL.SHADER_STORAGE_BUFFER, 0, buffer.glo)
        call("glBindBufferRange", GL.SHADER_STORAGE_BUFFER, 3, buffer.glo, ctypes.c_void_p(256), ctypes.c_void_p(64))
    for unit in (0, 1, 2, 5):
        call("glActiveTexture", GL.TEXTURE0 + unit)
        for target in (GL.TEXTURE_2D, GL.TEXTURE_2D_ARRAY, GL.TEXTURE_BUFFER):
            call("glBindTexture", target, driver.create("glGenTextures"))
        call("glBindSampler", unit, sampler := driver.create("glGenSamplers"))
        call("glSamplerParameteri", sampler, GL.TEXTURE_MAG_FILTER, GL.NEAREST)
    for name, value in {
        GL.UNPACK_ALIGNMENT: 8,
        GL.UNPACK_ROW_LENGTH: 7,
        GL.UNPACK_SKIP_ROWS: 2,
        GL.UNPACK_SKIP_IMAGES: 1,
    }.items():
        call("glPixelStorei", name, value)
    for name, switch in SWITCHES.items():
        harmless = name in ("DEPTH_TEST", "SCISSOR_TEST", "STENCIL_TEST", "DITHER", "TEXTURE_CUBE_MAP_SEAMLESS")
        call("glDisable" if harmless else "glEnable", switch)
    call("glDisablei", GL.BLEND, 3)
    call("glBlendFuncSeparate", 0, 0x0306, 0x0304, 0)
    call("glBlendEquationSeparate", 0x800B, 0x8007)
    if later:
        call("glBlendFunci", 2, GL.ONE, GL.ONE)
    call("glColorMask", False, True, False, False)
    call("glColorMaski", 1, True, False, True, False)
    call("glDepthMask", False)
    call("glDepthFunc", GL.GREATER)
    call("glCullFace", GL.FRONT_AND_BACK)
    call("glFrontFace", GL.CW)
    call("glPolygonMode", GL.FRONT_AND_BACK, 0x1B01)
    call("glPolygonOffset", 50.0, 5000.0)
    call("glPrimitiveRestartIndex", 2)
    call("glStencilMaskSeparate", GL.BACK, 0x0F)
    call("glLogicOp", 0x1500)
    assert ctx.error == "GL_NO_ERROR"
    return buffer


def live_objects(driver):
    """How many GL objects of each kind exist."""
    counts = {}
    for kind, plural in (
        ("Buffer", "Buffers"),
        ("Texture", "Textures"),
        ("VertexArray", "VertexArrays"),
        ("Query", "Queries"),
    ):
        newest = driver.create("glGen" + plural)
        driver.call("glDelete" + plural, 1, ctypes.byref(ctypes.c_uint(newest)))
        counts[kind] = _count(driver, kind, newest)
    newest = driver.call("glCreateProgram", result=ctypes.c_uint)
    driver.call("glDeleteProgram", newest)
    return counts | {kind: _count(driver, kind, newest) for kind in ("Program", "Shader")}


def _count(driver, kind, newest):
    exists = FUNCTION(ctypes.c_ubyte, ctypes.c_uint)(driver.load_opengl_function("glIs" + kind))
    return sum(map(exists, range(1, newest + 5000)))  # a driver may have filled a gap with the newest
