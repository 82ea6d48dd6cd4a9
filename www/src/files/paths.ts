/** Whether a path is, or lies within, something that file managers hide, such as `.git`. */
export function isHidden(path: string): boolean {
  return path.split("/").some((part) => /^\.(?!\.?$)/.test(part) || part === "__MACOSX");
}
