"""A late driver for the tests: it is stricter about waiting, and can imitate lesser drivers."""

import ctypes
import sys
from contextlib import contextmanager
from ctypes import POINTER, c_int, c_uint, c_void_p
from functools import partial

from .clock import FENCE_SECONDS, QUERY_SECONDS
from .late import AVAILABLE, FUNCTION, RESULT, TIMEOUT_EXPIRED, LateDriver

COUNTER_BITS = 0x8864
MAJOR_VERSION, MINOR_VERSION, NUM_EXTENSIONS = 0x821B, 0x821C, 0x821D
PRIMITIVES_GENERATED, RENDERER = 0x8C87, 0x1F01
# With their numbers of arguments.
WAITING_CALLS = {"glFinish": 0, "glReadPixels": 7, "glGetBufferSubData": 4, "glGetTexImage": 5}
AFTER_3_3 = {"glMultiDrawElementsIndirect": 5, "glBlendFuncSeparatei": 5, "glBlendEquationSeparatei": 3}
ARGUMENT_TYPES = {float: ctypes.c_float, int: c_uint, bool: c_uint, ctypes.c_double: ctypes.c_double}


class Driver(LateDriver):
    """Wrap the library's calls in `with driver.watching():` and call `end_frame` after each frame.

    `faults` counts what would have stalled a GPU, or failed on the GL version that is imitated.
    """

    def reset(self, delay=0, plain_3_3=False, counter_bits=None):
        super().reset(delay)
        self.plain_3_3, self.counter_bits, self.labels = plain_3_3, counter_bits, []
        self._reads_allowed, self._watching = 0, False
        self.renderer_name = None  # a ctypes string to give in place of the driver's
        self.clock = None  # a ModelledClock, whose timestamps replace the driver's
        self.out_of_order = False  # whether every other query lags a frame behind its fence
        self._stamps, self._counter, self._counted = {}, None, 0

    def skip_unless_it_can_be_held_back(self):
        """Mesa reads its variables from the Linux process, which under wine does not get those set by a test."""
        if sys.platform != "linux" or "Mesa" not in self.ctx.info["GL_VERSION"]:
            import pytest

            pytest.skip("only Mesa on Linux can be held to OpenGL 3.3")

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

    def count_primitives(self, draw):
        """Returns what `draw` returns, and how many primitives the GPU really processed."""
        self._counter, self._counted = self.create("glGenQueries"), 0
        self.call("glBeginQuery", PRIMITIVES_GENERATED, self._counter)
        try:
            result = draw()
        finally:
            self._take_count()
            self.call("glDeleteQueries", 1, ctypes.byref(c_uint(self._counter)))
            self._counter = None
        return result, self._counted

    def _take_count(self):
        count = c_uint()
        self.call("glEndQuery", PRIMITIVES_GENERATED)
        self.call("glGetQueryObjectuiv", self._counter, RESULT, ctypes.byref(count))
        self._counted += count.value
        return count.value

    def _query_counter(self, real, query, target):
        super()._query_counter(real, query, target)
        if self.clock:
            triangles = 0
            if self._counter:
                triangles = self._take_count()
                self.call("glBeginQuery", PRIMITIVES_GENERATED, self._counter)
            self._stamps[query] = self.clock.timestamp(triangles)

    def _begin_query(self, real, target, query):
        super()._begin_query(real, target, query)
        self._stamps.pop(query, None)
        self._issued[query] += self.out_of_order and query % 2
        if self.clock:
            self.clock.advance(QUERY_SECONDS)

    def _fence(self, real, *arguments):
        if self.clock:
            self.clock.advance(FENCE_SECONDS)
        return super()._fence(real, *arguments)

    def _wrap_functions(self):
        super()._wrap_functions()
        self._wrap("glGetQueryiv", self._get_query_target, c_uint, c_uint, POINTER(c_int))
        self._wrap("glGetIntegerv", self._get_integer, c_uint, POINTER(c_int))
        self._wrap("glMapBufferRange", self._map, c_uint, c_void_p, c_void_p, c_uint, result=c_void_p)
        self._wrap("glGetString", self._get_string, c_uint, result=c_void_p)
        self._wrap("glPushDebugGroup", self._push_group, c_uint, c_uint, c_int, ctypes.c_char_p)
        for name, count in (WAITING_CALLS | AFTER_3_3).items():
            self._wrap(name, partial(self._restricted, name), *[c_void_p] * count, result=c_void_p)

    def _restricted(self, name, real, *arguments):
        if self._watching and (name in WAITING_CALLS or self.plain_3_3):
            self.faults[name] += 1
        return real(*arguments)

    def _wait(self, real, fence, flags, timeout):
        if timeout and self._watching:
            self.faults["waiting on a fence"] += 1
        status = super()._wait(real, fence, flags, timeout)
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

    def _get_query(self, real, query, parameter, out):
        if parameter == RESULT and not self._pending(query):
            real(query, AVAILABLE, out)
            if not c_uint.from_address(out).value:
                self.faults["blocking read"] += 1
        super()._get_query(real, query, parameter, out)
        if parameter == RESULT and query in self._stamps:
            ctypes.c_uint64.from_address(out).value = self._stamps[query]

    def _get_query_target(self, real, target, parameter, out):
        real(target, parameter, out)
        if parameter == COUNTER_BITS and self.counter_bits is not None:
            out[0] = self.counter_bits

    def _get_integer(self, real, name, out):
        real(name, out)
        if self.plain_3_3:
            out[0] = {MAJOR_VERSION: 3, MINOR_VERSION: 3, NUM_EXTENSIONS: 0}.get(name, out[0])
