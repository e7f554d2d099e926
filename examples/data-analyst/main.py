"""An analyst that answers a question about a table, with charts. Its code runs in a sandbox."""

import argparse
import os
from pathlib import Path

from langchain.agents import create_agent
from langchain.messages import HumanMessage
from scripted_model import ScriptedModel

import mantlet
from mantlet.langchain import sandbox_tool

INSTRUCTIONS = "You are a data analyst. The table is sales.csv. Use pandas, and draw a chart."


def analyse(table: Path, question: str, folder: Path) -> None:
    def save_charts(execution: mantlet.Execution) -> None:
        for index, png in enumerate(execution.figures, 1):
            chart = folder / f"chart-{execution.number}-{index}.png"
            chart.write_bytes(png)
            print(f"Saved {chart}")

    with mantlet.Sandbox.create() as box:
        box.upload("sales.csv", table)
        agent = create_agent(
            os.environ.get("MODEL") or ScriptedModel(),
            [sandbox_tool(box, on_execution=save_charts)],
            system_prompt=INSTRUCTIONS,
        )
        for state in agent.stream({"messages": [HumanMessage(question)]}, stream_mode="values"):
            message = state["messages"][-1]
            cells = [call["args"]["code"] for call in getattr(message, "tool_calls", [])]
            print(f"\n--- {message.type}", *cells or [message.text], sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("question", nargs="?", default="Which region grew most this year?")
    parser.add_argument("--csv", type=Path, default=Path(__file__).with_name("sales.csv"))
    parser.add_argument("--out", type=Path, default=Path(), help="the folder for the charts")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    print("Model:", os.environ.get("MODEL") or "a script, which always writes the same code")
    analyse(arguments.csv, arguments.question, arguments.out)
