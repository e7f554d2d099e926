const relative = new Intl.RelativeTimeFormat("en", { numeric: "always" });
const timeUnits: [Intl.RelativeTimeFormatUnit, number][] = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
];

export function fromNow(time: string, now: number): string {
  const ahead = Date.parse(time) - now;
  const unit = timeUnits.find(([, ms]) => Math.abs(ahead) >= ms);
  if (unit) return relative.format(Math.round(ahead / unit[1]), unit[0]);
  // The two clocks may differ a little.
  return ahead > 5000 ? "in under a minute" : "just now";
}

export function dateAndTime(time: string): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
}

export function timeOfDay(time: string): string {
  return new Date(time).toLocaleTimeString(undefined, { hourCycle: "h23" });
}

export function duration(ms: number): string {
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;
}

export function byteSize(bytes: number): string {
  const units = ["B", "KiB", "MiB", "GiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${units[power]}`;
}

export function count(amount: number, one: string, many = `${one}s`): string {
  return `${amount.toLocaleString("en")} ${amount === 1 ? one : many}`;
}

export function shortId(id: string): string {
  return id.slice(0, 8);
}
