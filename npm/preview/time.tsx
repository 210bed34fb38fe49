const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;

/** `2026-10-05 09:05 UTC`. Entries are stamped in UTC, so the page agrees with their ids. */
export function utc(time: number): string {
  return `${new Date(time).toISOString().slice(0, 16).replace("T", " ")} UTC`;
}

export function duration(length: number): string {
  if (length < HOUR) return `${Math.max(0, Math.floor(length / MINUTE))} min`;
  return length < 48 * HOUR ? `${Math.floor(length / HOUR)} h` : `${Math.floor(length / 24 / HOUR)} days`;
}

export function Ago({ ts, now }: { ts: string; now: number }) {
  const time = Date.parse(ts);
  const age = now - time;
  return (
    <time dateTime={ts} title={utc(time)}>
      {age <= -MINUTE ? "in the future" : age < MINUTE ? "just now" : `${duration(age)} ago`}
    </time>
  );
}
