// The rules of a policy, evaluated one by one in the plainest way. It is the oracle for the engine.

import { posix } from "node:path";

const [FALSE, UNDECIDABLE, TRUE] = [0, 1, 2];
const STRICTNESS = ["allow", "require_approval", "deny"];

const truth = (holds) => (holds ? TRUE : FALSE);
const isObject = (value) => typeof value === "object" && value !== null;
const isString = (value) => typeof value === "string";
const isNumber = (value) => typeof value === "number";

function valueAt(root, path) {
  const descend = (value, step) =>
    isObject(value) && Object.hasOwn(value, step) ? value[step] : undefined;
  return path.split(".").reduce(descend, root);
}

function same(a, b) {
  if (!Array.isArray(a) || !Array.isArray(b)) return Object.is(a, b);
  return a.length === b.length && a.every((item, at) => same(item, b[at]));
}

const holds = (list, value) => Array.isArray(list) && list.some((item) => same(item, value));

function typed(fits, test) {
  return (value, ...rest) => {
    if (value === undefined || value === null) return FALSE;
    return fits(value) ? test(value, ...rest) : UNDECIDABLE;
  };
}

function pathWithin(value, folders) {
  if (value === "") return UNDECIDABLE;
  const path = posix.normalize(`${value}/`);
  if (path.startsWith("../")) return UNDECIDABLE;
  return truth(folders.some((folder) => path.startsWith(`${folder}/`)));
}

const each = (items, condition, action) => items.map((item) => meets(item, condition, action));

const OPERATORS = {
  equals: (value, other) => truth(same(value, other)),
  notEquals: (value, other) => truth(!same(value, other)),
  in: (value, list) => truth(holds(list, value)),
  notIn: (value, list) => truth(!holds(list, value)),
  containsAny: (value, list) => truth(list.some((item) => holds(value, item))),
  containsAll: (value, list) => truth(list.every((item) => holds(value, item))),
  exists: (value, wanted) => truth((value !== undefined && value !== null) === wanted),
  greaterThan: typed(isNumber, (value, bound) => truth(value > bound)),
  greaterThanOrEqual: typed(isNumber, (value, bound) => truth(value >= bound)),
  lessThan: typed(isNumber, (value, bound) => truth(value < bound)),
  lessThanOrEqual: typed(isNumber, (value, bound) => truth(value <= bound)),
  prefix: typed(isString, (value, start) => truth(value.startsWith(start))),
  suffix: typed(isString, (value, end) => truth(value.endsWith(end))),
  matches: typed(isString, (value, source) => truth(new RegExp(source, "u").test(value))),
  pathWithin: typed(isString, pathWithin),
  anyElement: typed(Array.isArray, (...given) => Math.max(FALSE, ...each(...given))),
  allElements: typed(Array.isArray, (...given) => Math.min(TRUE, ...each(...given))),
  equalsContext(value, path, action) {
    const other = valueAt(action, path);
    return value === undefined && other === undefined ? UNDECIDABLE : truth(same(value, other));
  },
};

function meets(value, condition, action) {
  if (Array.isArray(condition)) return OPERATORS.in(value, condition);
  if (!isObject(condition)) return OPERATORS.equals(value, condition);
  const results = Object.entries(condition).map(([name, operand]) =>
    OPERATORS[name](value, operand, action),
  );
  return Math.min(...results);
}

export function ruleMatches(rule, action) {
  const conditions = [
    ...Object.entries(rule.when ?? {}),
    ...Object.entries(rule.constraints ?? {}),
  ];
  const least = rule.effect === "allow" ? TRUE : UNDECIDABLE;
  return conditions.every(
    ([path, condition]) => meets(valueAt(action, path), condition, action) >= least,
  );
}

export const strictness = ({ effect }) => STRICTNESS.indexOf(effect);

export function referenceDecision(policy, action) {
  const [winner] = policy.rules
    .filter((rule) => ruleMatches(rule, action))
    .sort(
      (a, b) =>
        strictness(b) - strictness(a) || b.priority - a.priority || a.id.localeCompare(b.id, "en"),
    );
  return { effect: winner?.effect ?? policy.defaultEffect, ruleId: winner?.id ?? "policy.default" };
}
