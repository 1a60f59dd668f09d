/** A measured value, and the bound that it must keep, if any. */
export interface Figure {
  name: string;
  value: number;
  atLeast?: number;
  atMost?: number;
}

export interface Case {
  title: string;
  measure: () => Promise<Figure[]>;
}
