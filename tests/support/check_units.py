"""Fails if a unity build gives a name another meaning: check_units.py BUILD [OPTION...]

A name that is local to one file can hide or outbid the one that a later file of its unit means,
and may then compile all the same. The options are clang-query's.
"""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

IN_SOURCE = 'isExpansionInFileMatching("[.]cpp$")'
LOCAL = f"namedDecl(isInAnonymousNamespace(), {IN_SOURCE}, unless(hasAncestor(functionDecl())))"
BORROWED = f"namedDecl({IN_SOURCE})"
QUERY = (
    f"match declRefExpr({IN_SOURCE}, "
    f'anyOf(to({LOCAL}.bind("local")), throughUsingDecl({BORROWED}.bind("local"))))'
)
BINDING = r'^(\S+?):(\d+):\d+: note: "{}" binds here'
MATCH = re.compile(BINDING.format("local") + ".*?" + BINDING.format("root"), re.M | re.S)

build, *options = sys.argv[1:]


def crossings_in(unit):
    command = ["clang-query", "-p", build, *options, "-c", QUERY, unit]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return {
        f"{user}:{user_line} uses a name that is local to {owner}:{owner_line}"
        for owner, owner_line, user, user_line in MATCH.findall(output)
        if owner != user
    }


def has_several_sources(path):
    return "/Unity/" in path and Path(path).read_text().count("#include") > 1


compilations = json.loads(Path(build, "compile_commands.json").read_text())
units = [each["file"] for each in compilations if has_several_sources(each["file"])]
shipped = [unit for unit in units if not re.search(r"_test\.dir|nanobind", unit)]
with ThreadPoolExecutor(os.cpu_count()) as pool:
    crossings = set().union(*pool.map(crossings_in, shipped))
sys.exit("\n".join(sorted(crossings)) or None)
