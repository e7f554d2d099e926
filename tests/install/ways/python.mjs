import { assertJobWorks, DIST } from "../job.mjs";
import { newProject } from "../user.mjs";

export async function installForPython(name, options, ...commands) {
  const project = await newProject(name, options);
  await project.add("apps/python");
  for (const command of commands) await project.run(...command);
  await assertJobWorks(project, [".venv/bin/mantlet"], async () =>
    JSON.parse(await project.run(".venv/bin/python", "job.py")),
  );
  return project;
}

export const NEW_VENV = ["python", "-m", "venv", ".venv"];
const FROM_DIST = ["install", "--no-index", "--find-links", DIST, "mantlet"];

export const pip = () =>
  installForPython("pip", { runtimes: ["python3.11"] }, NEW_VENV, [".venv/bin/pip", ...FROM_DIST]);

export const uv = () =>
  installForPython("uv", { runtimes: ["uv"] }, ["uv", "venv"], ["uv", "pip", ...FROM_DIST]);
