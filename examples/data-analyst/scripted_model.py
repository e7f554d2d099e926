"""A script that stands in for a model, so that no API key is needed.

It writes these cells whatever it is asked, and answers with what the last one printed.
"""

from collections.abc import Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult

LOAD = """\
import pandas as pd
sales = pd.read_csv("sales.csv", parse_dates=["date"]).dropna()
sales.head(3)"""

# A wrong guess, as models make them. The error goes back to the model, and `sales` is kept.
GUESS = 'sales.groupby("region")["revenue"].sum()'

DRAW = """\
sales["revenue"] = sales["units"] * sales["unit_price"]
sales["quarter"] = sales["date"].dt.to_period("Q")
revenue = sales.pivot_table("revenue", index="quarter", columns="region", aggfunc="sum")
revenue.plot.bar(title="Revenue by quarter", ylabel="dollars", rot=0);"""

CONCLUDE = """\
growth = revenue.iloc[-1] / revenue.iloc[0] - 1
print(f"{growth.idxmax()} grew most: {growth.max():.0%} from the first quarter to the last.")"""

CELLS = [LOAD, GUESS, DRAW, CONCLUDE]


class ScriptedModel(BaseChatModel):
    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Sequence[Any], **_: Any) -> "ScriptedModel":
        return self

    def _generate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:
        results = [message for message in messages if isinstance(message, ToolMessage)]
        if len(results) < len(CELLS):
            cell = {"code": CELLS[len(results)]}
            call = {"id": f"cell-{len(results)}", "name": "execute_python", "args": cell}
            reply = AIMessage("", tool_calls=[call])
        else:
            reply = AIMessage(results[-1].text.splitlines()[-1])
        return ChatResult(generations=[ChatGeneration(message=reply)])
