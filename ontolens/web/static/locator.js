// Where chips lie on their source.
import { address, api, el, fill, shown } from "./base.js";
import { breakable, shortName } from "./tiles.js";

const CLOSE_UP_MARGIN = 4; // In chips.
const MOST_NUMBERED = 50;

export const isPosition = ({ term }) => /^ol:(easting|northing|longitude|latitude|crs|range)$/.test(term);
export const locate = (names, signal) => api("/api/locations", { json: { names }, signal });

function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) if (value != null) node.setAttribute(name, value);
  return fill(node, ...children);
}

/** `about(name)` gives a chip's `rank`, if it is a hit, and its `href`. Lengths are in widths of the source's pixels. */
export function locator({ source, canvas, images }, about = () => ({})) {
  const { width, height, step, aspect } = canvas;
  const boxes = images.map(({ name, window: [row, column, down, across] }) => ({ name, x: column, y: row * aspect, width: across, height: down * aspect, ...about(name) }));
  const whole = [0, 0, width, height * aspect];
  const around = (start, size, end) => {
    const low = Math.max(0, Math.min(...boxes.map((box) => box[start] - CLOSE_UP_MARGIN * box[size])));
    return [low, Math.min(end, Math.max(...boxes.map((box) => box[start] + (1 + CLOSE_UP_MARGIN) * box[size]))) - low];
  };
  const [[left, across], [top, down]] = [around("x", "width", whole[2]), around("y", "height", whole[3])];

  const outline = ({ rank, x, y, width, height }) =>
    svg("g", { class: rank ? "hit" : "own" }, svg("rect", { x, y, width, height, class: "halo" }), svg("rect", { x, y, width, height }));
  const pin = ({ name, rank, href, x, y, width, height }) =>
    svg(
      "a",
      { class: rank ? "hit" : "own", href, "data-view": href && "", "data-chip": name, transform: `translate(${x + width / 2} ${y + height / 2})` },
      svg("title", {}, name),
      svg("g", { class: "pin" }, svg("circle", { r: rank > MOST_NUMBERED ? 3 : 8 }), rank <= MOST_NUMBERED && svg("text", {}, rank)),
    );
  const picture = svg("image", { href: address("/api/overview", { name: images[0].name }), width: Math.ceil(width / step) * step, height: Math.ceil(height / step) * step * aspect, preserveAspectRatio: "none" });
  const drawing = svg("svg", { viewBox: whole.join(" "), role: "group", "aria-label": `Positions on ${source}` }, picture, [outline, pin].map((draw) => boxes.toReversed().map(draw)));
  const state = el("span.state", {}, "Reading the source…");
  picture.addEventListener("load", () => state.remove());
  picture.addEventListener("error", () => fill(state, "The source cannot be shown."));

  /** Pins keep their size on the screen. */
  function fit() {
    const unit = 1 / (drawing.getScreenCTM()?.a || 1);
    drawing.style.setProperty("--unit", unit);
    drawing.classList.toggle("far", boxes[0].width < 14 * unit);
  }
  function closeUp({ target }) {
    const isClose = target.getAttribute("aria-pressed") === "false";
    target.setAttribute("aria-pressed", isClose);
    drawing.setAttribute("viewBox", (isClose ? [left, top, across, down] : whole).join(" "));
    fit();
  }
  new ResizeObserver(fit).observe(drawing);
  return el(
    "figure.locator",
    {},
    el("div.frame", {}, drawing, state),
    el(
      "figcaption.row.small.muted",
      {},
      el("span.grow", { title: source }, breakable(shortName(source)), canvas.is_waterfall && ": port on the left, travel upward"),
      Math.min(across / whole[2], down / whole[3]) < 0.5 && el("button", { "aria-pressed": "false", onclick: closeUp }, "Close up"),
    ),
  );
}

/** One image's position in figures. */
export function coordinates({ window: area, crs, centre, lonlat, range }) {
  const degrees = (value, sides) => `${Math.abs(value).toFixed(6)}° ${sides[Number(value < 0)]}`;
  const rows = [
    lonlat && ["WGS 84", `${degrees(lonlat[1], "NS")}, ${degrees(lonlat[0], "EW")}`],
    centre && [crs ? (crs.startsWith("EPSG:") ? crs : "Source's CRS") : "Local x, y", centre.map((each) => each.toFixed(2)).join(", ")],
    range !== null && ["Range", `${shown(range)} m from the track`],
    area && ["Window", `row ${area[0]}, column ${area[1]}; ${area[3]} × ${area[2]} pixels`],
  ];
  return el("table", {}, el("tbody", {}, rows.filter(Boolean).map(([label, value]) => el("tr", {}, el("th", {}, label), el("td", {}, value)))));
}
