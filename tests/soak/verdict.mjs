// Whether samples are flat. Medians are compared, so one that was taken at a busy moment decides nothing.

/** How far each gauge may rise. The counts that retention holds down vary with the pace of the load. */
export const ALLOWANCES = {
  "server memory, kB": 4096,
  "descendants' memory, kB": 4096,
  "server mappings": 20,
  "network sockets": 20,
  "other descriptors": 3,
  threads: 3,
  // An interpreter reaps the fork that saved it only at its next fork.
  processes: 2,
  zombies: 2,
  "files and folders": 2,
  "files, kB": 256,
  "store, kB": 2048,
  "store cells": 50,
  "other store rows": 2000,
};

function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

/** A row for each of `gauges`, from the first and the last third of the samples. */
export function compare(samples, gauges = Object.keys(ALLOWANCES)) {
  const third = Math.ceil(samples.length / 3);
  return gauges.map((gauge) => {
    const values = samples.map((sample) => sample[gauge]);
    const [early, late] = [median(values.slice(0, third)), median(values.slice(-third))];
    const allowed = ALLOWANCES[gauge];
    const isFlat = late - early <= allowed;
    return { gauge, early, late, highest: Math.max(...values), allowed, isFlat };
  });
}

export function grown(rows) {
  return rows.filter(({ isFlat }) => !isFlat).map(({ gauge }) => gauge);
}
