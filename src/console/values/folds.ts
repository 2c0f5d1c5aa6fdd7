import { createContext } from 'preact';
import { useContext, useLayoutEffect, useMemo, useState } from 'preact/hooks';

/** Keeps count of the parts of a large payload that are not drawn yet. */
export interface Folds {
  any: boolean;
  allOpen: boolean;
  openAll(): void;
  /** Counts one in, and returns the way to count it out. */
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

/** Whether a part that would be folded stays so. While it does, it is counted. */
export function useStaysFolded(wouldFold: boolean): boolean {
  const folds = useContext(PayloadFolds);
  const folded = wouldFold && !folds?.allOpen;
  useLayoutEffect(() => (folded ? folds?.add() : undefined), [folded]);
  return folded;
}
