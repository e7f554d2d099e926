// Intl.DateTimeFormat for en-US. A `local` date is shifted so that its UTC fields are the zone's.

import {
  type Fields,
  type HourCycle,
  readHourCycle,
  resolveFields,
  type Shows,
} from "../locale/date-options.ts";
import { type ZoneState, zoneAt } from "../locale/time-zones.ts";
import type { Options } from "../shared/options.ts";

const WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
const MONTHS =
  "January February March April May June July August September October November December".split(
    " ",
  );
const NAME_LENGTHS = { long: Infinity, short: 3, narrow: 1 };
const ERAS = {
  long: ["Before Christ", "Anno Domini"],
  short: ["BC", "AD"],
  narrow: ["B", "A"],
};

export function formatDate(time: number, shows: Shows, options: Options = {}): string {
  if (Number.isNaN(time)) return "Invalid Date";
  const fields = resolveFields(options, shows);
  const zone = zoneAt(options.timeZone === undefined ? "UTC" : `${options.timeZone}`, time);
  const local = new Date(time + zone.offsetMinutes * 60_000);

  const date = writeDate(local, fields);
  const cycle = readHourCycle(options);
  const clock = writeClock(local, fields, cycle);
  const timeOfDay = join(" ", clock, writeZone(zone, fields.timeZoneName));
  return join(separatorAfterDate(fields, cycle), date, timeOfDay);
}

function separatorAfterDate(fields: Fields, cycle: HourCycle): string {
  const { weekday, year, month, day, hour, minute } = fields;
  if (month === "long") return " at ";
  // A weekday and a plain time of day have a pattern of their own, with no comma.
  const isOnlyWeekday = weekday && !(year || month || day);
  const hasExtras = fields.timeZoneName || fields.fractionalSecondDigits;
  const isPlainTime = hour && (minute || hasDayPeriod(cycle)) && !hasExtras;
  return isOnlyWeekday && isPlainTime ? " " : ", ";
}

function hasDayPeriod(cycle: HourCycle): boolean {
  return cycle === "h11" || cycle === "h12";
}

function writeDate(local: Date, fields: Fields): string {
  const weekday = fields.weekday && writeName(WEEKDAYS[local.getUTCDay()], fields.weekday);
  const day = fields.day && writeNumber(local.getUTCDate(), fields.day);
  const year = fields.year && writeYear(local.getUTCFullYear(), fields);
  if (fields.month === undefined) {
    if (!day) return join(" ", year, weekday);
    return year && !weekday ? `${year} (day: ${day})` : join(" ", day, weekday, year);
  }

  if (fields.month === "numeric" || fields.month === "2-digit") {
    const date = join("/", writeNumber(local.getUTCMonth() + 1, fields.month), day, year);
    return day ? join(", ", weekday, date) : join(" ", date, weekday);
  }
  const month = writeName(MONTHS[local.getUTCMonth()], fields.month);
  return day ? join(", ", weekday, `${month} ${day}`, year) : join(" ", month, year, weekday);
}

function writeYear(year: number, fields: Fields): string {
  // The year before 1 AD is 1 BC.
  const digits = writeNumber(year > 0 ? year : 1 - year, fields.year);
  return join(" ", digits, fields.era && ERAS[fields.era][year > 0 ? 1 : 0]);
}

function writeMinutesAndSeconds(local: Date, fields: Fields): string {
  const { hour, minute, second, fractionalSecondDigits = 0 } = fields;
  const hasSeconds = second !== undefined || (minute !== undefined && fractionalSecondDigits > 0);
  // These two are padded when they have a neighbour, whichever form was asked for.
  const form = minute && (hour || hasSeconds) ? "2-digit" : "numeric";
  const minutes = minute && writeNumber(local.getUTCMinutes(), form);
  const seconds = hasSeconds ? writeNumber(local.getUTCSeconds(), form) : "";
  const milliseconds = String(local.getUTCMilliseconds()).padStart(3, "0");
  return join(":", minutes, join(".", seconds, milliseconds.slice(0, fractionalSecondDigits)));
}

function writeClock(local: Date, fields: Fields, cycle: HourCycle): string {
  const { hour, minute } = fields;
  const belowHour = writeMinutesAndSeconds(local, fields);
  if (hour === undefined) return belowHour;

  const hours = local.getUTCHours();
  const shown = { h11: hours % 12, h12: hours % 12 || 12, h23: hours, h24: hours || 24 }[cycle];
  const hasPeriod = hasDayPeriod(cycle);
  const period = hasPeriod ? (hours < 12 ? "AM" : "PM") : "";
  const hourText = writeNumber(shown, hasPeriod ? hour : "2-digit");
  if (!minute && belowHour) return `${join(" ", hourText, period)} (second: ${belowHour})`;
  return join(" ", join(":", hourText, belowHour), period);
}

function writeZone(zone: ZoneState, form: Fields["timeZoneName"]): string {
  if (form === undefined) return "";
  if (form === "short" && zone.shortName) return zone.shortName;
  if (form === "long" && zone.longName) return zone.longName;

  const sign = zone.offsetMinutes < 0 ? "-" : "+";
  const hours = Math.floor(Math.abs(zone.offsetMinutes) / 60);
  const minutes = Math.abs(zone.offsetMinutes) % 60;
  const isLong = form.startsWith("long");
  const minuteText = isLong || minutes > 0 ? writeNumber(minutes, "2-digit") : "";
  return `GMT${sign}${join(":", writeNumber(hours, isLong ? "2-digit" : "numeric"), minuteText)}`;
}

function writeNumber(value: number, form: "numeric" | "2-digit" | undefined): string {
  return form === "2-digit" ? String(value % 100).padStart(2, "0") : String(value);
}

function writeName(name: string | undefined, form: keyof typeof NAME_LENGTHS): string {
  return name?.slice(0, NAME_LENGTHS[form]) ?? "";
}

/** Joins the parts that are present. */
function join(separator: string, ...parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join(separator);
}
