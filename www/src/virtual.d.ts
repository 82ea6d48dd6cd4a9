// Made by the plugins in ../build.

declare module "virtual:pinned/*" {
  const file: import("./download/fetch").PinnedFile;
  export default file;
}

declare module "virtual:bundled" {
  const bundled: {
    info: import("./document").ModelInfo;
    /** Null unless models/scores.json is about this very model. */
    accuracy: import("./accuracy").Accuracy | null;
  };
  export default bundled;
}

declare module "virtual:examples" {
  const loaders: (() => Promise<{ default?: import("./examples").Prepared }>)[];
  export default loaders;
}
