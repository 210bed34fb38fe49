import type { Amounts } from "../../cards/types.ts";

const UNITS: [keyof Amounts, (amount: string) => string][] = [
  ["usd", (amount) => `$${amount}`],
  ["tool_calls", (amount) => `${amount} calls`],
  ["hours", (amount) => `${amount} h`],
];

function figure(amount: number): string {
  return amount.toLocaleString("en", { maximumFractionDigits: 6 });
}

/** A line for each unit that has a cap or has been spent. */
export function Spend({ spend, budget }: { spend: Amounts; budget: Amounts }) {
  return (
    <>
      {UNITS.filter(([unit]) => (spend[unit] ?? budget[unit]) !== null).map(([unit, write]) => {
        const [spent, cap] = [spend[unit] ?? 0, budget[unit]];
        if (cap === null) return <span class="spend">{write(figure(spent))}</span>;
        return (
          <span key={unit} class={`spend ${spent > cap ? "is-over" : ""}`}>
            {write(`${figure(spent)} / ${figure(cap)}`)}
            {spent > cap && " · over"}
            <span class="bar">
              <span style={{ width: `${spent > cap ? 100 : (100 * spent) / (cap || 1)}%` }} />
            </span>
          </span>
        );
      })}
    </>
  );
}
