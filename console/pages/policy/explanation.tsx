import type { Effect, ExplainedRule, Explanation } from "../../api/types.ts";
import { Badge, effectLooks, lookOfRisk } from "../../components/badge.tsx";
import { Icon } from "../../components/icon.tsx";
import { Notice } from "../../components/notice.tsx";
import { Plain } from "../../components/plain.tsx";
import { count } from "../../text/format.ts";

const verdicts: Record<Effect, string> = {
  allow: "The call would go ahead.",
  deny: "The call would be denied.",
  require_approval: "The call would wait for a person.",
};

const truths = {
  true: { icon: "check", tone: "good", word: "Holds" },
  false: { icon: "cross", tone: "bad", word: "Does not hold" },
  undecidable: { icon: "alert", tone: "waiting", word: "Undecidable" },
} as const;

function RuleReasoning({ rule }: { rule: ExplainedRule }) {
  return (
    <div class="reasoning">
      <p class="step-title">
        <strong>
          <Plain text={rule.id} isCode />
        </strong>
        <Badge look={effectLooks[rule.effect]} />
        <span class="muted small">
          <Plain text={rule.reason} />
        </span>
      </p>
      <ul>
        {rule.conditions.map(({ result, text }) => (
          <li>
            <span
              class={`bullet ${truths[result].tone}`}
              role="img"
              aria-label={truths[result].word}
            >
              <Icon name={truths[result].icon} />
            </span>
            <Plain text={text} isCode />
          </li>
        ))}
      </ul>
    </div>
  );
}

export function ExplanationView({ explanation }: { explanation: Explanation }) {
  const { decision, summary, rules } = explanation;
  const { effect, observedEffect } = decision;
  const others = rules.filter(({ matched }) => !matched);
  const reasoning = (rule: ExplainedRule) => <RuleReasoning key={rule.id} rule={rule} />;
  return (
    <div class="stack padded">
      <Notice tone={effectLooks[effect][1]}>
        <strong>{verdicts[effect]}</strong> <Plain text={summary} />
        {observedEffect && observedEffect !== effect && (
          <p>The policy only monitors. If it were enforced: {verdicts[observedEffect]}</p>
        )}
      </Notice>
      <p class="step-title">
        <Badge look={lookOfRisk(decision.risk)} />
        {decision.message !== summary && <Plain text={decision.message} />}
      </p>
      {rules.filter(({ matched }) => matched).map(reasoning)}
      {others.length > 0 && (
        <details open={others.length <= 3}>
          <summary class="muted">{count(others.length, "rule")} did not match</summary>
          <div class="stack">{others.map(reasoning)}</div>
        </details>
      )}
    </div>
  );
}
