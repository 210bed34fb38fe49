import type { Amounts } from "../../cards/types.ts";

const figure = (amount: number) => amount.toLocaleString("en", { maximumFractionDigits: 6 });
const dollars = (amount: number) =>
  `$${amount.toLocaleString("en", { minimumFractionDigits: amount % 1 === 0 ? 0 : 2, maximumFractionDigits: 6 })}`;

const UNITS: [unit: keyof Amounts, write: (amount: number) => string, suffix: string][] = [
  ["usd", dollars, ""],
  ["tool_calls", figure, " calls"],
  ["hours", figure, " h"],
];

/** A line for each unit that has a cap or has been spent. A dash stands for a figure that nobody has reported. */
export function Spend({ spend, budget }: { spend: Amounts; budget: Amounts }) {
  return (
    <>
      {UNITS.filter(([unit]) => (spend[unit] ?? budget[unit]) !== null).map(([unit, write, suffix]) => {
        const [spent, cap] = [spend[unit] ?? 0, budget[unit]];
        if (cap === null) return <span class="spend">{write(spent) + suffix}</span>;
        return (
          <span key={unit} class={`spend ${spent > cap ? "is-over" : ""}`}>
            {`${spend[unit] === null ? "–" : write(spent)} / ${write(cap)}${suffix}`}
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
