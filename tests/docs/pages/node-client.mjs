import { POLICY } from "../props.mjs";
import { SERVER } from "../stage.mjs";

export default (stage) => {
  stage.write({ "policy.yaml": POLICY, "mantlet.yaml": { policy: "policy.yaml" } });
  stage.fill({ "https://mantlet.example": SERVER });
  return {
    "Sandbox.getOrCreate": { prints: /^7\n.*image\/png/m },
    "onApproval:": {
      before: `import { Sandbox } from "mantlet";
        const box = await Sandbox.getOrCreate("chat-42");
        const refund = ({ amount }) => console.log("paid", amount);
        async function askUser() {
          console.log("asked");
          return true;
        }`,
      prints: /^asked\npaid 80$/m,
    },
    "connect(": async ({ run }) => {
      await stage.stop();
      await stage.sh("mantlet serve & export TOKEN=$(mantlet tokens create --role agent)");
      await run({
        before: `const token = process.env.TOKEN;
          const hostFunctions = { crm: { find: (id) => "customer " + id } };`,
        after: "console.log(result.value);",
        prints: /^customer 7$/m,
      });
    },
  };
};
