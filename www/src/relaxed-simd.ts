/** A module of one function, `i32x4.relaxed_dot_i8x16_i7x16_add_s` of its three arguments. */
const SECTIONS = {
  magicAndVersion: [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0],
  type: [1, 8, 1, 0x60, 3, 0x7b, 0x7b, 0x7b, 1, 0x7b],
  function: [3, 2, 1, 0],
  code: [10, 13, 1, 11, 0, 0x20, 0, 0x20, 1, 0x20, 2, 0xfd, 0x93, 0x02, 0x0b],
};

/** Whether this browser can run `ncdre_web_relaxed.wasm`. */
export function hasRelaxedSimd(): boolean {
  return WebAssembly.validate(Uint8Array.from(Object.values(SECTIONS).flat()));
}
