// Date formatting in the browser's locale and time zone.

const DATE_FORMAT = new Intl.DateTimeFormat([], { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });

/** Formats a Unix timestamp, such as "Jan 8, 1:05 PM". */
export const formatTimestamp = (seconds) => DATE_FORMAT.format(new Date(seconds * 1000));
