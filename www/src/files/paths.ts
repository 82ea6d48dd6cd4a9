/** Whether a path is, or lies within, something that file managers hide, such as `.git`. */
export function isHidden(path: string): boolean {
  return path.split("/").some((part) => /^\.(?!\.?$)/.test(part) || part === "__MACOSX");
}

/** A browser saves the images, scripts and frames of `NAME.html` in the folder `NAME_files`. */
export function isPartOfPage(path: string, all: ReadonlySet<string>): boolean {
  const page = /^(.*?)_files\//.exec(path)?.[1];
  return page !== undefined && (all.has(`${page}.html`) || all.has(`${page}.htm`));
}
