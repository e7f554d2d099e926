// The guest has no time zone database. It knows UTC, fixed offsets, and the present rules of the
// most used zones. Any other zone, or a date before those rules began, is refused, not guessed.

/** A zone at one instant. */
export interface ZoneState {
  offsetMinutes: number;
  /** Where these are missing, en-US writes the offset. */
  shortName?: string | undefined;
  longName?: string | undefined;
}

/** Whether summer time is in force, given the instant and the zone's standard offset. */
type SummerRule = (time: number, offsetMinutes: number) => boolean;

interface Zone {
  ids: string;
  hours: number;
  /** The first year for which this entry is right in all of its zones. */
  since: number;
  summer?: SummerRule;
  /** Standard time, then summer time. */
  short?: string[];
  long: string[];
}

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

/** Midnight UTC on the first Sunday on or after a day, in the year that `time` falls in. */
function sundayFrom(time: number, month: number, day: number): number {
  const start = Date.UTC(new Date(time).getUTCFullYear(), month - 1, day);
  return start + ((7 - new Date(start).getUTCDay()) % 7) * DAY;
}

const northAmerica: SummerRule = (time, offsetMinutes) => {
  const local = time + offsetMinutes * MINUTE;
  return local >= sundayFrom(time, 3, 8) + 2 * HOUR && local < sundayFrom(time, 11, 1) + HOUR;
};

const europe: SummerRule = (time) =>
  time >= sundayFrom(time, 3, 25) + HOUR && time < sundayFrom(time, 10, 25) + HOUR;

const australia: SummerRule = (time, offsetMinutes) => {
  const local = time + offsetMinutes * MINUTE;
  return local < sundayFrom(time, 4, 1) + 2 * HOUR || local >= sundayFrom(time, 10, 1) + 2 * HOUR;
};

function american(ids: string, hours: number, name: string, prefix = name.charAt(0)): Zone {
  const short = [`${prefix}ST`, `${prefix}DT`];
  const long = [`${name} Standard Time`, `${name} Daylight Time`];
  return { ids, hours, since: 2007, summer: northAmerica, short, long };
}

function european(ids: string, hours: number, name: string): Zone {
  const long = [`${name} European Standard Time`, `${name} European Summer Time`];
  return { ids, hours, since: 1997, summer: europe, long };
}

function steady(ids: string, hours: number, since: number, name: string): Zone {
  return { ids, hours, since, long: [`${name} Standard Time`] };
}

const CENTRAL_EUROPE = `Amsterdam Berlin Brussels Budapest Copenhagen Madrid Oslo Paris Prague Rome
  Stockholm Vienna Warsaw Zurich`.replace(/\w+/g, "Europe/$&");

const ZONES: Zone[] = [
  american("America/New_York America/Toronto America/Detroit US/Eastern", -5, "Eastern"),
  american("America/Chicago US/Central", -6, "Central"),
  american("America/Denver US/Mountain", -7, "Mountain"),
  american("America/Los_Angeles US/Pacific", -8, "Pacific"),
  american("America/Anchorage", -9, "Alaska", "AK"),
  { ...steady("America/Phoenix", -7, 1970, "Mountain"), short: ["MST"] },
  { ...steady("Pacific/Honolulu", -10, 1970, "Hawaii-Aleutian"), short: ["HST"] },
  { ...steady("America/Mexico_City", -6, 2023, "Central"), short: ["CST"] },
  steady("America/Sao_Paulo", -3, 2020, "Brasilia"),
  {
    ids: "Europe/London",
    hours: 0,
    since: 1997,
    summer: europe,
    short: ["GMT"],
    long: ["Greenwich Mean Time", "British Summer Time"],
  },
  european("Europe/Lisbon", 0, "Western"),
  european(CENTRAL_EUROPE, 1, "Central"),
  european("Europe/Athens Europe/Bucharest Europe/Helsinki", 2, "Eastern"),
  steady("Europe/Moscow", 3, 2015, "Moscow"),
  steady("Africa/Johannesburg", 2, 1970, "South Africa"),
  steady("Asia/Dubai", 4, 1970, "Gulf"),
  steady("Asia/Kolkata Asia/Calcutta", 5.5, 1970, "India"),
  steady("Asia/Shanghai", 8, 1992, "China"),
  steady("Asia/Hong_Kong", 8, 1980, "Hong Kong"),
  steady("Asia/Singapore", 8, 1982, "Singapore"),
  steady("Asia/Seoul", 9, 1989, "Korean"),
  steady("Asia/Tokyo", 9, 1970, "Japan"),
  {
    ids: "Australia/Sydney Australia/Melbourne",
    hours: 10,
    since: 2008,
    summer: australia,
    long: ["Australian Eastern Standard Time", "Australian Eastern Daylight Time"],
  },
];

const UTC: ZoneState = {
  offsetMinutes: 0,
  shortName: "UTC",
  longName: "Coordinated Universal Time",
};

let zonesById: Map<string, Zone> | undefined;

function findZone(id: string): Zone | undefined {
  zonesById ??= new Map(
    ZONES.flatMap((zone) => zone.ids.split(/\s+/).map((each) => [each.toLowerCase(), zone])),
  );
  return zonesById.get(id.toLowerCase());
}

export function zoneAt(id: string, time: number): ZoneState {
  if (/^(Etc\/)?(UTC|GMT)$/i.test(id)) return UTC;
  const fixed = /^([+-])([01]\d|2[0-3])(?::?([0-5]\d))?$/.exec(id);
  if (fixed !== null) {
    const minutes = Number(fixed[2]) * 60 + Number(fixed[3] ?? 0);
    return { offsetMinutes: fixed[1] === "-" ? -minutes : minutes };
  }

  const zone = findZone(id);
  if (zone === undefined) {
    throw new RangeError(`Unsupported time zone: ${id}. Use "UTC" or an offset such as "+05:30".`);
  }
  if (time < Date.UTC(zone.since, 0)) {
    throw new RangeError(`The time zone ${id} is not supported for dates before ${zone.since}.`);
  }
  const summerHours = zone.summer?.(time, zone.hours * 60) ? 1 : 0;
  return {
    offsetMinutes: (zone.hours + summerHours) * 60,
    shortName: zone.short?.[summerHours],
    longName: zone.long[summerHours],
  };
}
