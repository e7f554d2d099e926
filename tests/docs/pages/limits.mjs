import { POLICY_HEAD } from "../props.mjs";

export default () => ({ "runtime:": { before: POLICY_HEAD } });
