// The system's colour scheme applies until someone picks the other.

const key = "mantlet.theme";

export function applyTheme(): void {
  document.documentElement.style.colorScheme = localStorage.getItem(key) ?? "";
}

export function toggleTheme(): void {
  const opposite = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  if (localStorage.getItem(key) === opposite) localStorage.removeItem(key);
  else localStorage.setItem(key, opposite);
  applyTheme();
}
