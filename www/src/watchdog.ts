/**
 * Calls `onSilence` once nothing has been heard for a while.
 *
 * It counts ticks and not elapsed time, so that a laptop's sleep or a frozen tab is not taken for
 * silence.
 */
export class Watchdog {
  #timer: ReturnType<typeof setInterval> | undefined;

  constructor(private readonly onSilence: () => void) {}

  /** Starts the count afresh. */
  allow(seconds: number): void {
    this.stop();
    let left = seconds;
    this.#timer = setInterval(() => {
      if (--left > 0) return;
      this.stop();
      this.onSilence();
    }, 1000);
  }

  stop(): void {
    clearInterval(this.#timer);
  }
}
