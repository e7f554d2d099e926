import type { Policy, Rule } from "../../api/types.ts";
import { Badge, effectLooks } from "../../components/badge.tsx";
import { Card } from "../../components/card.tsx";
import { Plain } from "../../components/plain.tsx";
import { shortId } from "../../text/format.ts";
import { toOneLineJson } from "../../text/json.ts";

function conditionsOf({ when = {}, constraints = {} }: Rule): string[] {
  const all = [...Object.entries(when), ...Object.entries(constraints)];
  return all.map(([path, condition]) => `${path}: ${toOneLineJson(condition)}`);
}

export function Rules({ policy, onTry }: { policy: Policy; onTry: (rule: Rule) => void }) {
  const { mode, version, hash } = policy;
  const edition = <Plain text={`Mode ${mode} · version ${version} · ${shortId(hash)}`} />;
  return (
    <Card title="Rules" aside={edition}>
      <ul class="rules">
        {policy.rules.map((rule) => (
          <li key={rule.id}>
            <Badge look={effectLooks[rule.effect]} />
            <div>
              <strong>
                <Plain text={rule.id} isCode />
              </strong>
              <p class="muted small">{rule.message && <Plain text={rule.message} />}</p>
            </div>
            <div class="conditions muted">
              {conditionsOf(rule).map((text) => (
                <Plain text={text} isCode />
              ))}
            </div>
            <button type="button" aria-label={`Try ${rule.id}`} onClick={() => onTry(rule)}>
              Try
            </button>
          </li>
        ))}
        <li>
          <Badge look={effectLooks[policy.defaultEffect]} />
          <span class="muted">When no rule matches</span>
        </li>
      </ul>
    </Card>
  );
}
