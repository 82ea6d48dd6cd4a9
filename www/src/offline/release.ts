/** One build of the site. Files are named relative to its root. */
export interface Release {
  id: string;
  /** The scripts, styles and images. */
  files: string[];
  /** The cache keys of the model, and those of the wasm. The page needs one of each. */
  pinned: string[][];
}
