// A contract's Markdown. Only the tokens are used, so its text becomes text nodes, and its HTML stays text.

import { Lexer, type MarkedToken, type Token } from "marked";
import type { ComponentChildren } from "preact";
import { Link } from "./notes.tsx";

export function Markdown({ text }: { text: string }) {
  return <div class="note markdown">{drawAll(Lexer.lex(text))}</div>;
}

function drawAll(tokens: Token[]): ComponentChildren {
  return tokens.map((token) => draw(token as MarkedToken));
}

function draw(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "paragraph":
      return <p>{drawAll(token.tokens)}</p>;
    case "heading":
      return <h3>{drawAll(token.tokens)}</h3>;
    case "blockquote":
    case "strong":
    case "em":
    case "del": {
      const Tag = token.type;
      return <Tag>{drawAll(token.tokens)}</Tag>;
    }
    case "list": {
      const items = token.items.map((item) => <li>{drawAll(item.tokens)}</li>);
      return token.ordered ? <ol start={token.start || 1}>{items}</ol> : <ul>{items}</ul>;
    }
    case "table":
      return (
        <table>
          <tr>{token.header.map((cell) => <th>{drawAll(cell.tokens)}</th>)}</tr>
          {token.rows.map((row) => <tr>{row.map((cell) => <td>{drawAll(cell.tokens)}</td>)}</tr>)}
        </table>
      );
    case "code":
      return <pre>{token.text}</pre>;
    case "codespan":
      return <code>{token.text}</code>;
    // A link shows its address, so that its words cannot hide where it leads. No image is loaded.
    case "link":
    case "image":
      return token.text === token.href ? <Link link={token.href} /> : [token.text, " (", <Link link={token.href} />, ")"];
    case "text":
      return token.tokens ? drawAll(token.tokens) : token.text;
    case "escape":
      return token.text;
    case "br":
    case "hr":
      return <token.type />;
    case "space":
      return null;
    default:
      return token.raw;
  }
}
