/** The page holds every document in memory, so one Open may bring only this much. */

export const MAX_BYTES = 200e6;
export const MAX_DOCUMENTS = 20_000;

export class OverLimit extends Error {
  constructor(limit: string) {
    super(`That is over the limit of ${limit}. Split it, or use the ncdre command.`);
  }
}
