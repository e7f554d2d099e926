import type { Options } from "../shared/options.ts";
import { choice, integer } from "./options.ts";

/** Which of toLocaleDateString, toLocaleTimeString and toLocaleString was called. */
export type Shows = "date" | "time" | "both";
export type Fields = Partial<ReturnType<typeof readFields>>;

const NUMERIC = ["numeric", "2-digit"] as const;
const TEXT = ["long", "short", "narrow"] as const;
const STYLES = ["full", "long", "medium", "short"] as const;
const ZONE_NAMES = [
  "short",
  "long",
  "shortOffset",
  "longOffset",
  "shortGeneric",
  "longGeneric",
] as const;

const DATE_STYLES = {
  full: { weekday: "long", year: "numeric", month: "long", day: "numeric" },
  long: { year: "numeric", month: "long", day: "numeric" },
  medium: { year: "numeric", month: "short", day: "numeric" },
  short: { year: "2-digit", month: "numeric", day: "numeric" },
} satisfies Record<string, Fields>;

const USUAL_DATE: Fields = { year: "numeric", month: "numeric", day: "numeric" };
const USUAL_TIME: Fields = { hour: "numeric", minute: "numeric", second: "numeric" };

const TIME_STYLES = {
  full: { ...USUAL_TIME, timeZoneName: "long" },
  long: { ...USUAL_TIME, timeZoneName: "short" },
  medium: USUAL_TIME,
  short: { hour: "numeric", minute: "numeric" },
} satisfies Record<string, Fields>;

function readFields(options: Options) {
  return {
    weekday: choice(options, "weekday", TEXT),
    era: choice(options, "era", TEXT),
    year: choice(options, "year", NUMERIC),
    month: choice(options, "month", [...NUMERIC, ...TEXT]),
    day: choice(options, "day", NUMERIC),
    hour: choice(options, "hour", NUMERIC),
    minute: choice(options, "minute", NUMERIC),
    second: choice(options, "second", NUMERIC),
    fractionalSecondDigits: integer(options, "fractionalSecondDigits", 1, 3),
    timeZoneName: choice(options, "timeZoneName", ZONE_NAMES),
  };
}

/** The fields to write, after styles and defaults. */
export function resolveFields(options: Options, shows: Shows): Fields {
  const fields = readFields(options);
  const dateStyle = choice(options, "dateStyle", STYLES);
  const timeStyle = choice(options, "timeStyle", STYLES);
  if (dateStyle || timeStyle) {
    if (Object.values(fields).some(Boolean)) {
      throw new TypeError("dateStyle and timeStyle cannot be combined with single fields");
    }
    if (dateStyle && shows === "time") throw new TypeError("Invalid option : dateStyle");
    if (timeStyle && shows === "date") throw new TypeError("Invalid option : timeStyle");
    return { ...(dateStyle && DATE_STYLES[dateStyle]), ...(timeStyle && TIME_STYLES[timeStyle]) };
  }

  const hasDate = fields.weekday || fields.year || fields.month || fields.day;
  const hasTime = fields.hour || fields.minute || fields.second || fields.fractionalSecondDigits;
  if (shows === "date") return hasDate ? fields : { ...fields, ...USUAL_DATE };
  if (shows === "time") return hasTime ? fields : { ...fields, ...USUAL_TIME };
  return hasDate || hasTime ? fields : { ...fields, ...USUAL_DATE, ...USUAL_TIME };
}

export type HourCycle = "h11" | "h12" | "h23" | "h24";

export function readHourCycle(options: Options): HourCycle {
  const cycle = choice(options, "hourCycle", ["h11", "h12", "h23", "h24"]);
  if (options.hour12 === undefined) return cycle ?? "h12";
  return options.hour12 ? "h12" : "h23";
}
