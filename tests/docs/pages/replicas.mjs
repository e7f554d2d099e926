import { KEY, sharedS3, startDatabase } from "../props.mjs";

const PASSWORD = "the-password";

export default async (stage) => {
  const [postgres, s3] = await Promise.all([startDatabase(stage), sharedS3()]);
  await postgres.sql(
    postgres.url,
    `CREATE ROLE mantlet LOGIN PASSWORD '${PASSWORD}'; CREATE DATABASE mantlet OWNER mantlet;`,
  );
  Object.assign(stage.env, s3.env, { PGPASSWORD: PASSWORD, MANTLET_SECRET_KEY: KEY });
  stage.fill({
    "db.internal": `127.0.0.1:${postgres.port}`,
    "10.0.0.7": "127.0.0.1",
    "s3://mantlet-snapshots/production": await s3.newBucket(),
    "KEY=…": `KEY=${KEY}`,
    "TOKEN=…": `TOKEN=token-${KEY}`,
    "PGPASSWORD=…": `PGPASSWORD=${PASSWORD}`,
  });
};
