/** What the page has to say about work other than reading the current document. */

import { effect, signal } from "@preact/signals";
import { messageOf } from "../errors";

export interface Action {
  label: string;
  run: () => void;
}

export interface Notice {
  message: string;
  /** An error stays until it is dismissed. */
  isError?: boolean;
  details?: string[];
  action?: Action;
  /** The notice is withdrawn as soon as a change to a signal makes this false. */
  isStillTrue?: () => boolean;
}

export const notice = signal<Notice | null>(null);

effect(() => {
  if (notice.value?.isStillTrue?.() === false) notice.value = null;
});

export function tell(message: string, action?: Action, isStillTrue?: () => boolean): void {
  notice.value = { message, action, isStillTrue };
}

export function complain(error: unknown): void {
  notice.value = { message: messageOf(error), isError: true };
}

export interface Task {
  title: string;
  done: number;
  /** The total is zero while it is unknown. */
  total: number;
  control: AbortController;
}

export const tasks = signal<Task[]>([]);

/** Shows `work` with its progress and a button to cancel it, and tells of its failure. */
export async function runTask(
  title: string,
  work: (signal: AbortSignal, report: (done: number, total: number) => void) => Promise<void>,
  control = new AbortController(),
): Promise<void> {
  const isThis = (task: Task) => task.control === control;
  const remove = () => (tasks.value = tasks.value.filter((task) => !isThis(task)));
  control.signal.addEventListener("abort", remove);
  tasks.value = [...tasks.value, { title, done: 0, total: 0, control }];
  try {
    await work(control.signal, (done, total) => {
      tasks.value = tasks.value.map((task) => (isThis(task) ? { ...task, done, total } : task));
    });
  } catch (error) {
    if (!control.signal.aborted) complain(error);
  } finally {
    remove();
  }
}
