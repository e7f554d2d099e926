import assert from "node:assert/strict";
import { patternOf } from "../markdown.mjs";
import { KEY, sharedS3, startDatabase } from "../props.mjs";

const PASSWORD = "the-password";

export default async (stage) => {
  const [postgres, s3] = await Promise.all([startDatabase(stage), sharedS3()]);
  Object.assign(stage.env, s3.env, { PGPASSWORD: PASSWORD, MANTLET_SECRET_KEY: KEY });
  stage.fill({
    "PASSWORD '…'": `PASSWORD '${PASSWORD}'`,
    "PGPASSWORD=…": `PGPASSWORD=${PASSWORD}`,
    "mantlet:…@": `mantlet:${PASSWORD}@`,
    "KEY=…": `KEY=${KEY}`,
    "db.example.com": `127.0.0.1:${postgres.port}`,
    "s3://bucket/prefix": await s3.newBucket(),
    "/srv/shop": stage.folder,
    "/srv/state": stage.env.MANTLET_STATE_DIR,
  });
  const agents = new URL("agents", postgres.url).href;
  let migration;
  return {
    "CREATE ROLE": ({ text }) => postgres.sql(postgres.url, text),
    "store migrate": async ({ run }) => {
      await stage.stop();
      const empty = "DROP SCHEMA mantlet CASCADE; CREATE SCHEMA mantlet AUTHORIZATION mantlet";
      await postgres.sql(agents, empty);
      delete stage.env.MANTLET_SECRET_KEY;
      stage.write({ "mantlet.yaml": {} });
      await stage.sh("mantlet tokens create --role agent");
      migration = await run();
    },
    "Put this in": ({ text }) => assert.match(migration, patternOf(text)),
    "SELECT sequence": async ({ text }) => {
      assert.match(await postgres.sql(agents, text), /store\.migrated/);
    },
  };
};
