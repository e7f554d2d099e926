import assert from "node:assert/strict";
import { sharedS3 } from "../props.mjs";

export default async (stage) => {
  // A sandbox from before there was a bucket.
  await stage.sh(`mantlet sandbox create --name old --language javascript
    mantlet sandbox exec old -c "const n = 1"
    mantlet connect --stop`);

  const s3 = await sharedS3();
  const bucket = await s3.newBucket();
  Object.assign(stage.env, s3.env);
  stage.fill({
    "s3://my-bucket/mantlet": bucket,
    "KEY_ID=…": `KEY_ID=${s3.env.AWS_ACCESS_KEY_ID}`,
    "ACCESS_KEY=…": `ACCESS_KEY=${s3.env.AWS_SECRET_ACCESS_KEY}`,
    "http://seaweedfs:8333": s3.env.AWS_ENDPOINT_URL,
  });
  return {
    snapshotGraceSeconds: async ({ run }) => {
      await stage.stop();
      await run({ continues: true });
    },
    "move-snapshots": async ({ run }) => {
      const earlier = await s3.list(bucket);
      await run();
      assert.ok((await s3.list(bucket)).length > earlier.length);
    },
  };
};
