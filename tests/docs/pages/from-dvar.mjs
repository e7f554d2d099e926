import { POLICY } from "../props.mjs";

const TESTS = "tests: [{name: reads, action: {tool.name: read}, expect: {effect: allow}}]";

export default (stage) => {
  stage.write({ "dvar.yaml": POLICY + TESTS });
  return { '"mantlet/dvar"': { after: "await createDvar();" } };
};
