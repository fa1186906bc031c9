// Line icons on a grid of 20.

const PATHS = {
  undo: "M7 4 3 8l4 4M3 8h9a4.5 4.5 0 0 1 0 9H9",
  replay: "M16 3v4h-4M15.7 7A6.5 6.5 0 1 0 16.4 11",
  skip: "M4 5l7 5-7 5zM15 5v10",
  same: "M4 7.5h12M4 12.5h12",
  adjust: "M3 6h7m4 0h3M3 14h3m4 0h7M14 6a2 2 0 1 0-4 0 2 2 0 0 0 4 0M10 14a2 2 0 1 0-4 0 2 2 0 0 0 4 0",
  lock: "M4.5 9h11v8h-11zM7 9V6a3 3 0 0 1 6 0v3",
  copy: "M7 7h10v10H7zM13 4V3H3v10h1",
  check: "M4 10.5l4 4 8-9",
  close: "M5 5l10 10M15 5 5 15",
  chart: "M3 3v14h14M6.5 12.5l3-4 3 2 4-5.5",
  grid: "M3 3h14v14H3zM7.7 3v14M12.3 3v14M3 7.7h14M3 12.3h14",
  save: "M10 3v10M6 9.5l4 4 4-4M4 17h12",
  compare: "M3 4h14v12H3zM10 2v16",
  person: "M13 6.5a3 3 0 1 0-6 0 3 3 0 0 0 6 0M4 17c0-6 12-6 12 0",
};

export function icon(name, path = PATHS[name]) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  for (const pair of Object.entries({ viewBox: "0 0 20 20", class: "icon", "aria-hidden": true })) svg.setAttribute(...pair);
  svg.appendChild(document.createElementNS(svg.namespaceURI, "path")).setAttribute("d", path);
  return svg;
}
