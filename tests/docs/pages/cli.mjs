import { cutOffRefund, refundTool, SALES } from "../props.mjs";

export default (stage) => {
  stage.write({
    "sales.csv": SALES,
    "report.py": "open('lines', 'w').write(str(len(open('sales.csv').readlines())))",
  });
  return {
    "TypeError: cannot read": { exits: [1] },
    "mantlet run report.py": { after: "echo lines: $(cat results/lines)", prints: /^lines: 7$/m },
    "--outcome happened": async ({ run }) => {
      await stage.stop();
      stage.write({ "mantlet.yaml": { http: refundTool(stage, "orders") } });
      const { id, runId } = await cutOffRefund(stage);
      stage.fill({ ITEM: id, "resume ID": `resume ${runId}` });
      await run({ prints: /unknownOutcome.*"receipt": ?7/s });
    },
  };
};
