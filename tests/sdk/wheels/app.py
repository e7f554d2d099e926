"""What a user's first program does, with whatever the environment says about a server."""

import asyncio
import sys

import mantlet
import mantlet.aio

guard = mantlet.Guard(*sys.argv[1:])


@guard.tool
def refund(amount: int) -> int:
    return amount


try:
    print(refund(5))
    refund(5000)
except mantlet.DeniedError as denial:
    print(denial.decision.rule_id)

print(mantlet.run("return h.double(21)", host_functions={"h.double": lambda n: n * 2}).value)
print(asyncio.run(mantlet.aio.run("return 'a' as string", guard=guard)).value)

with mantlet.Sandbox.create() as box:
    box.execute("x = 6")
    print(box.execute("print(x * 7)").stdout, end="")
