import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** The program that the environment variable names, or else the first of `names` on the PATH. */
export function findProgram(variable: string, ...names: string[]): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found =
    process.env[variable] ??
    names
      .flatMap((name) => folders.map((folder) => join(folder, name)))
      .find((path) => existsSync(path));
  if (!found)
    throw new Error(`${names.join(" or ")} is not on PATH. Install it, or set ${variable}.`);
  return found;
}
