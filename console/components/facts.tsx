import type { ComponentChildren } from "preact";
import { Plain } from "./plain.tsx";

/** Labels with their values. Those without a value are left out. */
export function Facts({ of }: { of: Record<string, ComponentChildren> }) {
  const known = Object.entries(of).filter(([, value]) => value || value === 0);
  return (
    <dl class="facts">
      {known.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{typeof value === "string" ? <Plain text={value} /> : value}</dd>
        </div>
      ))}
    </dl>
  );
}
