"""Analyses made-up sales in a sandbox, restarts the server, and carries on where it left off.

Each cell is what a model might write in one turn. It needs pandas and matplotlib in this Python.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import mantlet

LOAD = """
import pandas as pd

sales = pd.read_csv("sales.csv", parse_dates=["date"])
print(f"{len(sales)} orders, of which {sales['units'].isna().sum()} without units")
"""

SUMMARISE = """
sales = sales.dropna().assign(revenue=lambda rows: rows["units"] * rows["unit_price"])

def revenue_by(period):
    periods = sales["date"].dt.to_period(period)
    return sales.pivot_table("revenue", index=periods, columns="region", aggfunc="sum")

revenue_by("Q")
"""

DRAW = """
axes = revenue_by("M").plot(title="Revenue by month", marker="o")
axes.figure.savefig("revenue.png")
"""

CONCLUDE = """
quarters = revenue_by("Q")
growth = quarters.iloc[-1] / quarters.iloc[0] - 1
print(f"{growth.idxmax()} grew most: {growth.max():.0%} from the first quarter to the last")
"""


def run(box: mantlet.Sandbox, title: str, code: str) -> mantlet.Execution:
    execution = box.execute(code).raise_for_status()
    print(f"\n# {title}")
    print(execution.stdout, end="")
    if execution.text is not None:
        print(execution.text)
    return execution


def begin(table: Path, folder: Path) -> None:
    # Nothing is configured, so this starts a server.
    box = mantlet.Sandbox.get_or_create("sales")
    box.upload("sales.csv", table)
    run(box, "Load the table", LOAD)
    run(box, "Sum it up by quarter", SUMMARISE)
    for path in run(box, "Draw a chart", DRAW).save_files(folder):
        print(f"Saved {path}")


def carry_on() -> None:
    """Knows only the sandbox's name, as another process would next week."""
    with mantlet.Sandbox.get_or_create("sales") as box:
        print(f"A new server has the sandbox, {box.state} after {box.executions} executions")
        run(box, "Carry on, with the same variables and functions", CONCLUDE)


def stop_server() -> None:
    subprocess.run([sys.executable, "-m", "mantlet", "connect", "--stop"], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--csv", type=Path, default=Path(__file__).with_name("sales.csv"))
    parser.add_argument("--out", type=Path, default=Path(), help="the folder for the chart")
    arguments = parser.parse_args()

    # A server of its own, so that stopping it disturbs nobody.
    with tempfile.TemporaryDirectory(prefix="mantlet-analysis-") as state_folder:
        os.environ["MANTLET_STATE_DIR"] = state_folder
        os.environ.pop("MANTLET_URL", None)
        try:
            begin(arguments.csv, arguments.out)
            print("\n# Restart the server")
            stop_server()
            carry_on()
        finally:
            stop_server()


if __name__ == "__main__":
    main()
