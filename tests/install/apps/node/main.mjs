import { job } from "./job.mjs";

job().then((outcome) => console.log(JSON.stringify(outcome)));
