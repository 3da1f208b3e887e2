"""What the tests and benchmarks share."""

import pytest

pytest.register_assert_rewrite("support.stage", "support.host")
