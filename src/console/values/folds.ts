import { createContext } from 'preact';
import { useContext, useLayoutEffect, useMemo, useState } from 'preact/hooks';

/** Keeps count of the parts of a large payload that are not drawn yet. */
export interface Folds {
  any: boolean;
  allOpen: boolean;
  openAll(): void;
  /** Counts one more folded part. Returns a function that takes it off the count. */
  add(): () => void;
}

export const PayloadFolds = createContext<Folds | undefined>(undefined);

export function useFolds(): Folds {
  const [count, setCount] = useState(0);
  const [allOpen, setAllOpen] = useState(false);
  const any = count > 0;
  return useMemo(
    () => ({
      any,
      allOpen,
      openAll: () => setAllOpen(true),
      add() {
        setCount((others) => others + 1);
        return () => setCount((all) => all - 1);
      },
    }),
    [any, allOpen],
  );
}

/** Whether a part is folded. Each folded part is counted, since it blocks approval. */
export function useStaysFolded(wouldFold: boolean): boolean {
  const folds = useContext(PayloadFolds);
  const folded = wouldFold && !folds?.allOpen;
  useLayoutEffect(() => (folded ? folds?.add() : undefined), [folded]);
  return folded;
}
