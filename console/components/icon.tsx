const strokes = {
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5",
  runs: "M7 4.5v15l12-7.5z",
  sandboxes: "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
  policy: "M12 3l8 3v6c0 4.5-3.3 7.5-8 9-4.7-1.5-8-4.5-8-9V6zM9 12l2 2 4-4",
  audit: "M6 3h12v18H6zM9.5 8h5M9.5 12h5M9.5 16h3",
  check: "M5 12.5l4.5 4.5L19 7.5",
  cross: "M6 6l12 12M18 6L6 18",
  clock: "M12 3a9 9 0 100 18 9 9 0 000-18zM12 7v5l3 2",
  alert: "M12 4l9.5 16h-19zM12 10v4.5M12 17.3v.2",
  lock: "M5 11h14v10H5zM8 11V7a4 4 0 018 0v4",
  search: "M10.5 4a6.5 6.5 0 100 13 6.5 6.5 0 000-13zM15.5 15.5L20 20",
  back: "M14 6l-6 6 6 6",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  terminal: "M5 7l5 5-5 5M12 17h7",
  again: "M19 12a7 7 0 11-2.5-5.4M17 3v4h-4",
  theme: "M20 14a8 8 0 11-10-10 6.5 6.5 0 0010 10z",
  leave: "M10 4H5v16h5M15 8l4 4-4 4M19 12H9",
};

export type IconName = keyof typeof strokes;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={strokes[name]} />
    </svg>
  );
}
