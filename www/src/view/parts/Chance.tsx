import { wholePercent } from "../../format";

/** Writes a score as a percentage. Rounding must not make an estimate look like a certainty. */
export function chanceOf(score: number): string {
  return wholePercent(Math.min(score, 0.99));
}

/** A score as a meter and a percentage. */
export function Chance({ score }: { score: number }) {
  return (
    <span class="chance number" style={{ "--score": score }}>
      {chanceOf(score)}
    </span>
  );
}
