"""Measures sandboxes, and prints a Markdown table for each topic."""

import argparse
import os
import platform
import resource
from importlib.metadata import version

from comparison import compare
from costs import measure_costs
from hibernated import measure_hibernated
from measuring import FULL, QUICK

_TOPICS = {"jupyter": compare, "costs": measure_costs, "hibernated": measure_hibernated}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", choices=_TOPICS, help="all by default")
    parser.add_argument("--quick", action="store_true", help="only to see that it works")
    arguments = parser.parse_args()

    # The client of a Jupyter kernel holds dozens of descriptors.
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))

    packages = [f"{name} {version(name)}" for name in ("ipykernel", "jupyter_client", "pandas")]
    print(f"Python {platform.python_version()}, {', '.join(packages)}, {os.cpu_count()} cores")
    for topic in arguments.topics or _TOPICS:
        print()
        _TOPICS[topic](QUICK if arguments.quick else FULL)


if __name__ == "__main__":
    main()
