import { POLICY, refundTool, SALES } from "../props.mjs";

const before = `import mantlet
from pathlib import Path
box = mantlet.Sandbox.get_or_create("chat-42")`;

export default (stage) => {
  stage.write({
    "mantlet.yaml": { policy: "policy.yaml", http: refundTool(stage, "shop") },
    "policy.yaml": POLICY,
    "sales.csv": SALES,
    "events.parquet": "events",
  });
  return {
    "df.plot()": { after: 'print(Path("chart.png").read_bytes()[1:4])', prints: /^6\nb'PNG'$/m },
    "def find(": { before, prints: /^'Ann'$/m },
    "box.approve(": { before, after: "print(out.status, out.text)", prints: /^completed .*True/m },
    "box.upload(": {
      before: `${before}\nbox.execute("open('report.xlsx', 'w').write('report')")`,
      after: 'print(content, Path("out/report.xlsx").read_text())',
      prints: /^b'report' report$/m,
    },
    "mantlet.aio": { prints: /^2$/m },
  };
};
