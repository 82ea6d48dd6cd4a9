/** A person's merges and splits in the corpus graph. They are saved, and every tab follows them. */

import { signal } from "@preact/signals";
import type { Alias } from "../json.generated";

export const aliases = signal<Alias[]>([]);
