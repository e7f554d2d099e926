import { KEY } from "../props.mjs";

export default async (stage) => {
  stage.fill({ "/backups": stage.folder });
  stage.env.MANTLET_KEY = KEY;
  await stage.sh(`mantlet tokens create --role agent --principal kim
    export MANTLET_OLD_KEY=$(head -1 $MANTLET_STATE_DIR/mantlet.db.key)`);
  return { "mkdir salvage": { after: "mantlet tokens list", prints: /kim/ } };
};
