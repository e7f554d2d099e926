import { useRef, useState } from "preact/hooks";
import { get, post } from "../../api/client.ts";
import type { Explanation, Policy } from "../../api/types.ts";
import { Card } from "../../components/card.tsx";
import { CodeField } from "../../components/code-field.tsx";
import { Heading } from "../../components/heading.tsx";
import { Loaded } from "../../components/loaded.tsx";
import { ErrorNotice } from "../../components/notice.tsx";
import { useAction } from "../../hooks/use-action.ts";
import { useDraft } from "../../hooks/use-draft.ts";
import { useResource } from "../../hooks/use-resource.ts";
import { spellOutHidden } from "../../text/hidden-characters.ts";
import { parseTypedJson } from "../../text/json.ts";
import { actionForRule, actionForTool, firstExample } from "./example-action.ts";
import { ExplanationView } from "./explanation.tsx";
import { Rules } from "./rules.tsx";

function asText(action: unknown): string {
  return JSON.stringify(action, null, 2);
}

function Workbench({ policy }: { policy: Policy }) {
  const [text, setText] = useDraft("action", asText(firstExample(policy)));
  const [explanation, setExplanation] = useState<Explanation>();
  const request = useAction();
  const top = useRef<HTMLDivElement>(null);
  const explain = (action: string) =>
    request.run(async () => {
      setExplanation(undefined);
      setExplanation(await post("policy/explain", parseTypedJson(action, "The action") as object));
    });
  const startFrom = (action: unknown) => {
    setText(asText(action));
    explain(asText(action));
    top.current?.scrollIntoView({ block: "nearest" });
  };

  const tools = policy.tools.length > 0 && (
    <select
      aria-label="Start from a tool"
      value=""
      onChange={({ currentTarget: { value } }) => value && startFrom(actionForTool(value))}
    >
      <option value="">Start from a tool…</option>
      {policy.tools.map((name) => (
        <option key={name} value={name}>
          {spellOutHidden(name)}
        </option>
      ))}
    </select>
  );
  return (
    <>
      <div class="halves" ref={top}>
        <Card title="Try an action" aside="Nothing is called, charged or logged">
          <div class="stack padded">
            <CodeField label="Action" value={text} onInput={setText} onRun={() => explain(text)} />
            <div class="toolbar">
              <button type="button" class="primary" onClick={() => explain(text)}>
                Explain
              </button>
              {tools}
            </div>
          </div>
        </Card>
        <Card title="Explanation">
          <div aria-live="polite">
            <ErrorNotice error={request.error} />
            {!explanation && !request.error && !request.isBusy && (
              <p class="muted padded">
                Give the action the arguments that its tool requires, and choose Explain.
              </p>
            )}
            {explanation && <ExplanationView explanation={explanation} />}
          </div>
        </Card>
      </div>
      <Rules policy={policy} onTry={(rule) => startFrom(actionForRule(rule, policy.tools))} />
    </>
  );
}

export function PolicyPage() {
  const policy = useResource("policy", () => get<Policy>("policy"));
  return (
    <div class="page">
      <header>
        <Heading level={1}>Policy</Heading>
        <h2 class="subtitle">What the gate would say to a call, and why</h2>
      </header>
      <Loaded resource={policy} what="policy">
        {(data) => <Workbench policy={data} />}
      </Loaded>
    </div>
  );
}
