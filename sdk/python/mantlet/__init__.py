"""Run model-written code in a kernel jail, and take an agent's tool calls through a policy."""

from mantlet.errors import MantletError, RunError

__version__ = "0.1.0"

__all__ = ["MantletError", "RunError"]
