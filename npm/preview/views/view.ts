import type { FunctionComponent } from "preact";
import type { Board } from "../board.ts";
import type { Go } from "../route.ts";

export interface ViewProps {
  board: Board;
  params: URLSearchParams;
  go: Go;
}

export interface View {
  /** As in `#/name?params`. */
  name: string;
  title: string;
  hasTab?: (board: Board) => boolean;
  Component: FunctionComponent<ViewProps>;
}
