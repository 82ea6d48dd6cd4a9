// Made by the `pinned` plugin in vite.config.ts.
declare module "virtual:pinned/*" {
  const file: import("./download/fetch").PinnedFile;
  export default file;
}
