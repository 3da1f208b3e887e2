"""A real GL context whose queries finish late, as they do on a busy GPU.

Software GL answers within the frame, which hides the path that hardware takes. Only the answer to
"is it ready?" is held back; the drawing is the driver's own.
"""

import ctypes
import sys
from collections import Counter
from contextlib import contextmanager
from ctypes import POINTER, c_int, c_uint, c_void_p
from functools import partial

import glcontext
import moderngl
from _moderngl import DefaultLoader

FUNCTION = getattr(ctypes, "WINFUNCTYPE", ctypes.CFUNCTYPE)
RESULT, AVAILABLE, COUNTER_BITS = 0x8866, 0x8867, 0x8864
MAJOR_VERSION, MINOR_VERSION, NUM_EXTENSIONS = 0x821B, 0x821C, 0x821D
PRIMITIVES_GENERATED, RENDERER = 0x8C87, 0x1F01
TIMEOUT_EXPIRED = 0x911B
SPIN_LIMIT = 100  # unanswered polls in one frame
# With their numbers of arguments.
WAITING_CALLS = {"glFinish": 0, "glReadPixels": 7, "glGetBufferSubData": 4, "glGetTexImage": 5}
AFTER_3_3 = {"glMultiDrawElementsIndirect": 5, "glBlendFuncSeparatei": 5, "glBlendEquationSeparatei": 3}
ARGUMENT_TYPES = {float: ctypes.c_float, int: c_uint, bool: c_uint, ctypes.c_double: ctypes.c_double}


class Driver:
    """Wrap the library's calls in `with driver.watching():` and call `end_frame` after each frame.

    `faults` counts what would have stalled a GPU, or failed on the GL version that is imitated.
    """

    def __init__(self, delay=0, in_window=False):
        backend = glcontext.get_backend_by_name("egl") if sys.platform == "linux" else glcontext.default_backend()
        self._backend = DefaultLoader() if in_window else backend(mode="standalone", glversion=330)
        self._load = self._backend.load_opengl_function
        self._thunks = {}
        self.frame = 0
        self.reset(delay)
        self._wrap("glBeginQuery", self._begin_query, c_uint, c_uint)
        self._wrap("glDeleteQueries", self._delete_queries, c_int, POINTER(c_uint))
        self._wrap("glGetQueryObjectuiv", self._get_query, c_uint, c_uint, POINTER(c_uint))
        self._wrap("glGetQueryiv", self._get_query_target, c_uint, c_uint, POINTER(c_int))
        self._wrap("glGetIntegerv", self._get_integer, c_uint, POINTER(c_int))
        self._wrap("glQueryCounter", self._query_counter, c_uint, c_uint)
        self._wrap("glGetQueryObjectui64v", self._get_query, c_uint, c_uint, POINTER(c_uint))
        self._wrap("glFenceSync", self._fence, c_uint, c_uint, result=c_void_p)
        self._wrap("glClientWaitSync", self._wait, c_void_p, c_uint, ctypes.c_uint64, result=c_uint)
        self._wrap("glMapBufferRange", self._map, c_uint, c_void_p, c_void_p, c_uint, result=c_void_p)
        self._wrap("glGetString", self._get_string, c_uint, result=c_void_p)
        self._wrap("glPushDebugGroup", self._push_group, c_uint, c_uint, c_int, ctypes.c_char_p)
        for name, count in (WAITING_CALLS | AFTER_3_3).items():
            self._wrap(name, partial(self._restricted, name), *[c_void_p] * count, result=c_void_p)
        moderngl.init_context(self)
        self.ctx = moderngl.get_context()

    def reset(self, delay=0, plain_3_3=False, counter_bits=None):
        self.delay, self.plain_3_3, self.counter_bits = delay, plain_3_3, counter_bits
        self.faults, self.labels = Counter(), []
        self._reads_allowed = 0
        self.renderer_name = None  # a ctypes string to give in place of the driver's
        self._issued, self._unanswered, self._watching = {}, 0, False

    def skip_unless_it_runs(self, engine):
        if engine == "indirect" and self.ctx.version_code < 430:
            import pytest  # the benchmarks use this class without it

            pytest.skip("this driver has no OpenGL 4.3")

    def call(self, name, *arguments, result=None):
        """Calls the driver's own function. Python floats go as GLfloat, and ints as GLuint."""
        kinds = [ARGUMENT_TYPES.get(type(each), c_void_p) for each in arguments]
        return FUNCTION(result, *kinds)(self._load(name))(*arguments)

    def create(self, generator):
        name = c_uint()
        self.call(generator, 1, ctypes.byref(name))
        return name.value

    @contextmanager
    def watching(self):
        self._watching = True
        try:
            yield
        finally:
            self._watching = False

    def end_frame(self):
        if self._unanswered > SPIN_LIMIT:
            self.faults["spinning on a poll"] += 1
        self.frame, self._unanswered = self.frame + 1, 0

    def count_primitives(self, draw):
        """Returns what `draw` returns, and how many primitives the GPU really processed."""
        query, count = self.create("glGenQueries"), c_uint()
        self.call("glBeginQuery", PRIMITIVES_GENERATED, query)
        try:
            result = draw()
        finally:
            self.call("glEndQuery", PRIMITIVES_GENERATED)
        self.call("glGetQueryObjectuiv", query, RESULT, ctypes.byref(count))
        self.call("glDeleteQueries", 1, ctypes.byref(c_uint(query)))
        return result, count.value

    def load_opengl_function(self, name):
        return ctypes.cast(self._thunks[name], c_void_p).value if name in self._thunks else self._load(name)

    def _wrap(self, name, handler, *arguments, result=None):
        prototype = FUNCTION(result, *arguments)
        self._thunks[name] = prototype(partial(handler, prototype(self._load(name))))

    def _pending(self, query):
        return query in self._issued and self.frame < self._issued[query] + self.delay

    def _restricted(self, name, real, *arguments):
        if self._watching and (name in WAITING_CALLS or self.plain_3_3):
            self.faults[name] += 1
        return real(*arguments)

    def _begin_query(self, real, target, query):
        if self._pending(query):
            self.faults["query reused in flight"] += 1
        self._issued[query] = self.frame
        real(target, query)

    def _query_counter(self, real, query, target):
        self._begin_query(lambda *_: real(query, target), target, query)

    def _fence(self, real, *arguments):
        fence = real(*arguments)
        self._issued["fence", fence] = self.frame
        return fence

    def _wait(self, real, fence, flags, timeout):
        if timeout and self._watching:
            self.faults["waiting on a fence"] += 1
        status = TIMEOUT_EXPIRED if self._pending(("fence", fence)) else real(fence, flags, timeout)
        self._reads_allowed += status != TIMEOUT_EXPIRED
        return status

    def _map(self, real, target, offset, size, access):
        if access & 1 and self._watching:
            self.faults["buffer read without a passed fence"] += self._reads_allowed < 1
            self.faults, self._reads_allowed = +self.faults, 0
        return real(target, offset, size, access)

    def _get_string(self, real, name):
        return ctypes.addressof(self.renderer_name) if name == RENDERER and self.renderer_name else real(name)

    def _push_group(self, real, source, number, length, label):
        self.labels.append(label.decode())
        real(source, number, length, label)

    def _delete_queries(self, real, count, queries):
        for query in queries[:count]:
            self._issued.pop(query, None)
        real(count, queries)

    def _get_query(self, real, query, parameter, out):
        if self._pending(query) and parameter == AVAILABLE:
            self._unanswered += 1
            out[0] = 0
            return
        if parameter == RESULT:
            real(query, AVAILABLE, out)
            if self._pending(query) or not out[0]:
                self.faults["blocking read"] += 1
        real(query, parameter, out)

    def _get_query_target(self, real, target, parameter, out):
        real(target, parameter, out)
        if parameter == COUNTER_BITS and self.counter_bits is not None:
            out[0] = self.counter_bits

    def _get_integer(self, real, name, out):
        real(name, out)
        if self.plain_3_3:
            out[0] = {MAJOR_VERSION: 3, MINOR_VERSION: 3, NUM_EXTENSIONS: 0}.get(name, out[0])
