// Does for the chart's Deployment what a kubelet would: a pod's files, variables, rights and probes.

import assert from "node:assert/strict";
import { chmodSync, chownSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { client } from "../../server/support.mjs";
import { awaitHealth, emptyFolder, folderOf, runImage } from "./image.mjs";
import { newHost } from "./network.mjs";
import { defaultProfile, ourProfile } from "./profiles.mjs";

const FIRST_MAPPED_ID = 1_000_000;

function expand(text, env) {
  return text.replaceAll(/\$\$|\$\((\w+)\)/g, (all, name) => (name ? (env[name] ?? all) : "$"));
}

function environmentOf(container, secrets, fields) {
  const env = Object.assign({}, ...container.envFrom.map((from) => secrets[from.secretRef.name]));
  for (const { name, value, valueFrom: { fieldRef, secretKeyRef } = {} } of container.env) {
    if (fieldRef) env[name] = fields[fieldRef.fieldPath];
    else if (secretKeyRef) env[name] = secrets[secretKeyRef.name][secretKeyRef.key];
    else env[name] = expand(value, env);
    assert.notEqual(env[name], undefined, `${name} has no value.`);
  }
  return env;
}

// Each file is a link into a hidden folder, which a kubelet swaps to update them all at once.
function configMapFolder(data) {
  const files = Object.entries(data).map(([name, text]) => [`..version/${name}`, text]);
  const { source } = folderOf("", Object.fromEntries(files));
  symlinkSync("..version", join(source, "..data"));
  for (const name of Object.keys(data)) symlinkSync(`..data/${name}`, join(source, name));
  return source;
}

function sourceOf(volume, { objects, claims, group }) {
  if (volume.configMap?.name === objects.ConfigMap.metadata.name) {
    return configMapFolder(objects.ConfigMap.data);
  }
  const folder = volume.emptyDir
    ? emptyFolder().source
    : claims[volume.persistentVolumeClaim.claimName];
  chownSync(folder, 0, group);
  chmodSync(folder, volume.emptyDir ? 0o2777 : 0o2775);
  return folder;
}

function rightsOf(pod, container) {
  const context = { ...pod.securityContext, ...container.securityContext };
  return {
    user: `${context.runAsUser}:${context.runAsGroup}`,
    isWritable: !context.readOnlyRootFilesystem,
    isProcUnmasked: context.procMount === "Unmasked",
    seccomp: { RuntimeDefault: defaultProfile, Localhost: ourProfile }[context.seccompProfile.type],
    firstId: pod.hostUsers === false ? FIRST_MAPPED_ID : undefined,
  };
}

/**
 * `objects` are the chart's. `secrets` and `claims` give each Secret's data and each claim's folder,
 * by name. Gives the container, an admin's client, and `probe(name)`, which gives a status.
 */
export async function startPod(objects, { secrets, claims, family = "IPv4" }) {
  const pod = objects.Deployment.spec.template.spec;
  const [container] = pod.containers;
  const host = await newHost();
  const env = environmentOf(container, secrets, { "status.podIP": host[family] });
  const rights = rightsOf(pod, container);
  const group = (rights.firstId ?? 0) + pod.securityContext.fsGroup;
  const mounts = container.volumeMounts.map(({ name, mountPath, readOnly }) => {
    const volume = pod.volumes.find((each) => each.name === name);
    const source = sourceOf(volume, { objects, claims, group });
    return { source, target: mountPath, isWritable: !readOnly };
  });
  const command = container.args.map((word) => expand(word, env));
  const entrypoint = container.command;
  const running = await runImage({ ...rights, host, env, mounts, entrypoint, command });

  const address = family === "IPv6" ? `[${host.IPv6}]` : host.IPv4;
  const urlOf = (port) =>
    `http://${address}:${container.ports.find(({ name }) => name === port).containerPort}`;
  async function probe(name) {
    const { path, port } = container[`${name}Probe`].httpGet;
    return (await client(urlOf(port)).get(path, { headers: { connection: "close" } })).status;
  }
  for (const name of ["startup", "liveness", "readiness"]) {
    await awaitHealth(running, async () => (await probe(name)) === 200);
  }
  const admin = client(urlOf(objects.Service.spec.ports[0].targetPort), env.MANTLET_TOKEN);
  return { ...running, ...admin, probe };
}
