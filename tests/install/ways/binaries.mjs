import { assertJobWorks, BINARY_TARBALL } from "../job.mjs";
import { newProject } from "../user.mjs";

export async function binaries() {
  const project = await newProject("binaries");
  await project.add("apps/cli");
  await project.write("refund.ts", "return (await orders.refund({ id: 7 as number })).stdout;");
  await project.run("tar", "-xzf", BINARY_TARBALL, "--strip-components=1");
  const mantlet = (...words) => project.run("bin/mantlet", ...words);

  await assertJobWorks(project, ["bin/mantlet"], async () => {
    const waiting = await mantlet("run", "refund.ts", "--json").catch((error) => error.stdout);
    const { id, status } = JSON.parse(waiting);
    const [question] = JSON.parse(await mantlet("approvals", "list", "--json")).items;
    await mantlet("approvals", "approve", question.id);
    const { value } = JSON.parse(await mantlet("runs", "resume", id, "--json"));

    const box = await mantlet("sandbox", "create", "--language", "javascript");
    await mantlet("sandbox", "exec", box, "-c", "const x = 6");
    await mantlet("connect", "--stop");
    return [status, value.trim(), await mantlet("sandbox", "exec", box, "-c", "x * 7")];
  });
}
