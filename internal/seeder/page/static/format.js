// Numbers, times and ids as people read them.

/** A report is read later and elsewhere, so its times are in UTC and always have a date. */
export const IS_REPORT = document.body.classList.contains("report");

export const SECOND = 1000, MINUTE = 60 * SECOND, HOUR = 60 * MINUTE, DAY = 24 * HOUR;

/** @param {Intl.NumberFormatOptions} options */
const numbers = (options) => new Intl.NumberFormat("en", options).format;
export const whole = numbers({ maximumFractionDigits: 0 });
export const compact = numbers({ notation: "compact", maximumSignificantDigits: 3 });
export const percent = numbers({ style: "percent" });
const threeDigits = numbers({ minimumSignificantDigits: 3, maximumSignificantDigits: 3 });

/** @param {number[]} values */
export const sum = (values) => values.reduce((a, b) => a + b, 0);

/** A gain or a spread. @param {number} x */
export const figure = (x) => (Math.abs(x) >= 100 || x === 0 ? whole(x) : Math.abs(x) < 0.001 ? x.toExponential(1) : threeDigits(x));

/** A number of accounts that is expected, with a decimal only where it tells. @param {number} x */
export const estimate = (x) => (x < 10 ? x.toFixed(1) : whole(x));

/** A range in whole accounts, rounded as the commands round it. @param {Interval} range */
export const between = ({ low, high }) => `${whole(low)} to ${whole(high)}`;

/** A share in percent that is not rounded to nothing. @param {number} x */
export const share = (x) => (x > 0 && x < 0.005 ? "<1%" : percent(x));

/** A number of things, as in "1 seed" or "1,200 steps". @param {number} n @param {string} noun */
export const count = (n, noun) => `${whole(n)} ${noun}${whole(n) === "1" ? "" : "s"}`;

/** @type {[string, number][]} */
const UNITS = [["day", DAY], ["hour", HOUR], ["minute", MINUTE], ["second", SECOND]];
const oneDecimal = numbers({ maximumFractionDigits: 1 });

/** A length of time in the largest unit that it fills twice, or exactly once. @param {number} ms */
export function duration(ms) {
  const [unit, length] = UNITS.find(([, length]) => ms >= 2 * length || ms === length) ?? UNITS[3], n = ms / length;
  return n < 10 && n !== 1 && unit !== "second" ? `${oneDecimal(n)} ${unit}s` : count(Math.max(1, n), unit);
}

/** The same in few letters, as in "90m". @param {number} ms */
export const brief = (ms) => (ms < SECOND / 2 ? "0s" : duration(ms).replace(/ (.).*/, "$1"));

/** A length of time to follow "the next" or "the last": "hour", not "1 hour". @param {number} ms */
export const span = (ms) => duration(ms).replace(/^1 /, "");

/** Reads a duration as the API writes it: a number and one unit. @param {string} text */
export const parseDuration = (text) => parseFloat(text) * ({ d: DAY, h: HOUR, m: MINUTE, s: SECOND }[text.replace(/[\d.]/g, "")] ?? 1);

/** The time that a set's forecast covers, as in "in the next 12 hours", if it makes one. @param {string | undefined} ahead */
export const within = (ahead) => ahead && `in the next ${span(parseDuration(ahead))}`;

/** @param {Intl.DateTimeFormatOptions} options */
const dates = (options) => new Intl.DateTimeFormat("en-GB", { ...options, timeZone: IS_REPORT ? "UTC" : undefined }).format;
const seconds = dates({ timeStyle: "medium" }), minutes = dates({ timeStyle: "short" });
const day = dates({ day: "numeric", month: "short" }), month = dates({ month: "short", year: "numeric" }), date = dates({ dateStyle: "medium" });

/** A moment in the reader's zone, with its date unless that is today. @param {number | string} time */
export function moment(time) {
  const t = new Date(time);
  return !IS_REPORT && date(t) === date(new Date()) ? seconds(t) : `${date(t)}, ${minutes(t)}`;
}

const exactly = dates({ dateStyle: "medium", timeStyle: "long" });

/** Rounds a time up to a whole second, so that asking for the result gives the set of that time and not the one before. @param {string} time */
export const wholeSecond = (time) => Date.parse(time.replace(/\.\d+/, "")) + (/\.\d*[1-9]/.test(time) ? SECOND : 0);

/** A moment with its date, second and zone, as the date field takes it. @param {string} time */
export const instant = (time) => (Number.isNaN(wholeSecond(time)) ? `“${time}”` : exactly(wholeSecond(time)));

/** The reader's zone at a time, as in "CET". @param {number} time */
export const zone = (time) => exactly(time).replace(/.* /, "");

/** A mark on an axis whose marks are a step apart. @param {number} t @param {number} step */
export const tick = (t, step) => (step < MINUTE ? seconds : step > 30 * DAY ? month : step >= DAY || minutes(t) === "00:00" ? day : minutes)(t);

/** The time of a set by the steps' own clock. @param {Stamp | undefined} stamp */
export const timeOf = (stamp) => Date.parse(stamp?.as_of ?? "");

/** Spells out the characters with which one id could hide or pass for another. @param {string} id */
export const printable = (id) =>
  id.replace(/[\p{Cc}\p{Bidi_Control}\u200b\u2060\ufeff]|^\s|\s$/gu, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** What an account is called: its handle if one is known, or else its id. @param {Account} account */
export const label = ({ id, name }) => printable(name || id);
