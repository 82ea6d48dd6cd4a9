// The plugins in ../build make these modules.

declare module "virtual:pinned/*" {
  const file: import("./download/fetch").PinnedFile;
  export default file;
}

declare module "virtual:bundled" {
  const bundled: {
    info: import("./json.generated").ModelInfo;
    /** Null unless models/scores.json is about this very model. */
    accuracy: import("./accuracy").Accuracy | null;
  };
  export default bundled;
}

declare module "virtual:formats" {
  const formats: import("./json.generated").FormatInfo[];
  export default formats;
}

declare module "virtual:examples" {
  const loaders: (() => Promise<{ default?: import("./examples").Prepared }>)[];
  export default loaders;
}
