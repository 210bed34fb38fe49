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
  /** What this one page of the view is about, for its title. */
  subject?: (params: URLSearchParams, board: Board) => string | null | undefined;
  hasTab?: (board: Board) => boolean;
  Component: FunctionComponent<ViewProps>;
}
