import { useState } from "preact/hooks";

export function Suggestions({ id, values }: { id: string; values: string[] }) {
  return (
    <datalist id={id}>
      {values.map((value) => (
        <option key={value} value={value} />
      ))}
    </datalist>
  );
}

/** A shell command, and a button that copies it. */
export function Command({ command }: { command: string }) {
  const [tried, setTried] = useState({ command: "", outcome: "" });
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(command);
      setTried({ command, outcome: "Copied" });
    } catch {
      setTried({ command, outcome: "Select it to copy" });
    }
  };
  return (
    <div class="command">
      <pre>{command}</pre>
      <button type="button" aria-live="polite" onClick={copy}>
        {tried.command === command ? tried.outcome : "Copy"}
      </button>
    </div>
  );
}
