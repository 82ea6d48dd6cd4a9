const DEPTH = 200;

/** Undo and redo over the versions of one value. */
export interface History<T> {
  past: T[];
  future: T[];
}

export const NO_HISTORY: History<never> = { past: [], future: [] };

export function record<T>({ past }: History<T>, before: T): History<T> {
  return { past: [...past.slice(1 - DEPTH), before], future: [] };
}

/** The version one step away and the history as seen from there, or null at its end. */
export function travel<T>(
  history: History<T>,
  present: T,
  towards: keyof History<T>,
): { value: T; history: History<T> } | null {
  const value = history[towards].at(-1);
  if (value === undefined) return null;
  const away = towards === "past" ? "future" : "past";
  const moved = { [towards]: history[towards].slice(0, -1), [away]: [...history[away], present] };
  return { value, history: { ...history, ...moved } };
}
