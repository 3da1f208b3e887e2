"""A real GL context whose queries and fences finish late, as they do on a busy GPU.

Software GL answers within the frame, which hides the path that hardware takes. Only the answer to
"is it ready?" is held back; the drawing is the driver's own.
"""

import ctypes
import sys
from collections import Counter
from ctypes import POINTER, c_int, c_uint, c_void_p
from functools import partial

import glcontext
import moderngl
from _moderngl import DefaultLoader

FUNCTION = getattr(ctypes, "WINFUNCTYPE", ctypes.CFUNCTYPE)
RESULT, AVAILABLE = 0x8866, 0x8867
TIMEOUT_EXPIRED = 0x911B
SPIN_LIMIT = 100  # unanswered polls of one query in one frame


class LateDriver:
    """Call `end_frame` after each frame. `faults` counts what would have stalled a GPU."""

    def __init__(self, delay=0, in_window=False):
        backend = glcontext.get_backend_by_name("egl") if sys.platform == "linux" else glcontext.default_backend()
        self.backend = DefaultLoader() if in_window else backend(mode="standalone", glversion=330)
        self._load = self.backend.load_opengl_function
        self._thunks = {}
        self.frame = 0
        self.reset(delay)
        self._wrap_functions()
        moderngl.init_context(self)
        self.ctx = moderngl.get_context()

    def reset(self, delay=0):
        self.delay, self.faults = delay, Counter()
        self._issued, self._unanswered = {}, Counter()

    def end_frame(self):
        if max(self._unanswered.values(), default=0) > SPIN_LIMIT:
            self.faults["spinning on a poll"] += 1
        self.frame, self._unanswered = self.frame + 1, Counter()

    def load_opengl_function(self, name):
        return ctypes.cast(self._thunks[name], c_void_p).value if name in self._thunks else self._load(name)

    def _wrap_functions(self):
        self._wrap("glBeginQuery", self._begin_query, c_uint, c_uint)
        self._wrap("glDeleteQueries", self._delete_queries, c_int, POINTER(c_uint))
        self._wrap("glGetQueryObjectuiv", self._get_query, c_uint, c_uint, c_void_p)
        self._wrap("glQueryCounter", self._query_counter, c_uint, c_uint)
        self._wrap("glGetQueryObjectui64v", self._get_query, c_uint, c_uint, c_void_p)
        self._wrap("glFenceSync", self._fence, c_uint, c_uint, result=c_void_p)
        self._wrap("glDeleteSync", self._delete_fence, c_void_p)
        self._wrap("glClientWaitSync", self._wait, c_void_p, c_uint, ctypes.c_uint64, result=c_uint)

    def _wrap(self, name, handler, *arguments, result=None):
        prototype = FUNCTION(result, *arguments)
        self._thunks[name] = prototype(partial(handler, prototype(self._load(name))))

    def _pending(self, query):
        return query in self._issued and self.frame < self._issued[query] + self.delay

    def _begin_query(self, real, target, query):
        if self._pending(query):
            self.faults["query reused in flight"] += 1
        self._issued[query] = self.frame
        real(target, query)

    def _query_counter(self, real, query, target):
        self._begin_query(lambda *_: real(query, target), target, query)

    def _delete_queries(self, real, count, queries):
        for query in queries[:count]:
            self._issued.pop(query, None)
        real(count, queries)

    def _get_query(self, real, query, parameter, out):
        if self._pending(query):
            if parameter == AVAILABLE:
                self._unanswered[query] += 1
                c_uint.from_address(out).value = 0
                return
            self.faults["blocking read"] += 1
        real(query, parameter, out)

    def _fence(self, real, *arguments):
        fence = real(*arguments)
        self._issued["fence", fence] = self.frame
        return fence

    def _delete_fence(self, real, fence):
        self._issued.pop(("fence", fence), None)
        real(fence)

    def _wait(self, real, fence, flags, timeout):
        if not self._pending(("fence", fence)):
            return real(fence, flags, timeout)
        if timeout:
            self.faults["waiting on a fence"] += 1
        return TIMEOUT_EXPIRED
