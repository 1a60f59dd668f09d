// All that the model accepts short of a promise. Each case is counted under its name, and nothing else is accepted.

/** The limits of docs/guarantees.md that leave an order wrong until a repair. */
export type Limit =
  | 'shown later than the overlap'
  | 'edited without a new updated_at'
  | 'A, B and A in one second'
  | 'outranked by a row from a fast clock'
  | 'outranked by the row of a future date';

/** Why a sync may send a row that BigQuery has acknowledged before. */
export type RepeatReason =
  | 'a run was terminated'
  | 'the cursor was restored from its memo'
  | 'a future date was edited and delivered live'
  | 'two versions of one second, one delivered live'
  | 'listed outside its window'
  | 'the clock was set back'
  | 'a skip was undone'
  | 'live delivery was reading the order again'
  | 'a run stopped while it took over from live delivery';

/** Faults that the product is known to have. They break a promise, and are counted apart so that new ones stand out. */
export type KnownFault =
  'a row that is stored after its order was deleted stays in the view' | 'an order dated in the future is never listed';
