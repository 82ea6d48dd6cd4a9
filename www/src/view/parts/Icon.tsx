const PATHS = {
  accept: "m3 8.5 3.5 3.5L13 4.5",
  add: "M8 3v10M3 8h10",
  close: "m4 4 8 8m0-8-8 8",
  down: "m4 6 4 4 4-4",
  export: "M8 2.5v8m-3-3 3 3 3-3M3 13.5h10",
  file: "M3.5 2h5.5l3.5 3.5V14h-9zM9 2v3.5h3.5",
  fit: "M2.5 6V2.5H6m4 0h3.5V6m0 4v3.5H10m-4 0H2.5V10",
  folder: "M2 4v8.5h12v-7H8L6.5 3.5H2z",
  graph:
    "M5.5 11.5a1.8 1.8 0 1 1 0-.1zM14 12a1.8 1.8 0 1 1 0-.1zM10 3.8a1.8 1.8 0 1 1 0-.1zM4.7 9.8l2.5-4.4m1.9 0 2.3 4.9m-5.8 1.3 4.8.3",
  keys: "M2 4.5h12v7.5H2zM4.5 7h.1M7 7h.1M9.5 7h.1M11.7 7h.1M5.5 9.7h5",
  label: "M2.5 2.5h5l6 6-5 5-6-6zM5.3 5.3h.1",
  left: "m10 3.5-4.5 4.5 4.5 4.5",
  link: "m6.5 9.5 3-3M7.5 4.5l1-1a2.8 2.8 0 0 1 4 4l-1 1m-3 3-1 1a2.8 2.8 0 0 1-4-4l1-1",
  minus: "M3 8h10",
  model: "M8 2l5.5 3v6L8 14l-5.5-3V5zM2.5 5 8 8l5.5-3M8 8v6",
  redo: "m10.5 3 3 3-3 3m3-3h-7a3.5 3.5 0 0 0 0 7H9",
  remove: "M3 4.5h10M6.5 4.5v-2h3v2m-5 0 .5 9h6l.5-9",
  rename: "m2.5 13.5.7-3.2L11 2.5 13.5 5l-7.8 7.8zM9.3 4.2l2.5 2.5",
  right: "m6 3.5 4.5 4.5L6 12.5",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM10.3 10.3l3.2 3.2",
  split: "M2 8h4.5L11 3.5h3M6.5 8 11 12.5h3",
  swap: "M2.5 5h11m-3-3 3 3-3 3M13.5 11h-11m3-3-3 3 3 3",
  theme: "M13.5 9.5A5.7 5.7 0 1 1 6.5 2.5a4.6 4.6 0 0 0 7 7z",
  tune: "M2.5 5h6m3 0h2M10 3.2v3.6M2.5 11h2m3 0h6M6 9.2v3.6",
  undo: "m5.5 3-3 3 3 3m-3-3h7a3.5 3.5 0 0 1 0 7H7",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
