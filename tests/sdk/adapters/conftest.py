"""The frameworks report to their makers by default. These tests send nothing off the machine."""

import os

import agents

for name in ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2"):
    os.environ[name] = "false"
os.environ["OPENAI_AGENTS_DISABLE_TRACING"] = "1"
os.environ["OTEL_SDK_DISABLED"] = "true"

agents.set_tracing_disabled(True)
agents.set_trace_processors([])
