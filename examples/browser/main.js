import { renderDigest, rewrap, validateEntry } from "agent-board";

const [name, text, problems, digest] = ["name", "text", "problems", "digest"].map((id) => document.getElementById(id));

function check() {
  const lines = validateEntry(name.value, text.value).map((found) => `${found.line}:${found.column} ${found.message}`);
  problems.textContent = lines.join("\n") || "The entry is valid.";
  digest.srcdoc = renderDigest([{ name: name.value, text: text.value }], { format: "html" });
}

document.addEventListener("input", check);
document.getElementById("rewrap").addEventListener("click", () => {
  text.value = rewrap(name.value, text.value).text;
  check();
});
check();
