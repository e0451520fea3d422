// Zooming and moving a picture, by wheel, drag, pinch, button or key.
import { $, el } from "./base.js";

const MOST_ZOOM = 40;
const ARROWS = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };

export function zoomable(viewer, source) {
  const image = $("img", viewer);
  const pointers = new Map();
  let [scale, x, y] = [1, 0, 0]; // The picture's centre lies x and y from the viewer's.

  const fitting = () => Math.min(viewer.clientWidth / image.naturalWidth, viewer.clientHeight / image.naturalHeight);

  function move(right, down) {
    const within = (offset, spare) => Math.max(-Math.max(0, spare) / 2, Math.min(Math.max(0, spare) / 2, offset));
    x = within(x + right, image.naturalWidth * scale - viewer.clientWidth);
    y = within(y + down, image.naturalHeight * scale - viewer.clientHeight);
    image.style.transform = `translate(-50%, -50%) translate(${x}px, ${y}px) scale(${scale})`;
    image.classList.toggle("pixels", scale > Math.max(4, 1.01 * fitting()));
    $("output", viewer).textContent = `${Math.round(100 * scale)}%`;
  }

  /** The point under the pointer stays where it is. */
  function zoom(factor, pointer) {
    const box = viewer.getBoundingClientRect();
    const [atX, atY] = pointer ? [pointer.clientX - box.x - box.width / 2, pointer.clientY - box.y - box.height / 2] : [0, 0];
    const next = Math.max(Math.min(1, fitting()), Math.min(Math.max(MOST_ZOOM, fitting()), scale * factor));
    const growth = next / scale;
    scale = next;
    move((x - atX) * (growth - 1), (y - atY) * (growth - 1));
  }

  const actions = { in: () => zoom(1.5), out: () => zoom(1 / 1.5), fit: () => zoom(fitting() / scale) };
  const on = (name, listener) => viewer.addEventListener(name, listener, { passive: false });
  on("click", ({ target }) => actions[target.name]?.());
  on("wheel", (event) => {
    event.preventDefault();
    zoom(Math.exp(-event.deltaY / 400), event);
  });
  on("keydown", (event) => {
    const action = event.key in ARROWS ? () => move(...ARROWS[event.key]) : actions[{ "+": "in", "=": "in", "-": "out", 0: "fit" }[event.key]];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
  on("pointerdown", (event) => {
    if (event.target.closest("button")) return;
    viewer.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
  });
  on("pointermove", (event) => {
    const before = pointers.get(event.pointerId);
    if (!before) return;
    const other = [...pointers.values()].find((each) => each !== before);
    const apart = (one) => Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY) || 1;
    if (other) zoom(apart(event) / apart(before), other);
    else move(event.clientX - before.clientX, event.clientY - before.clientY);
    pointers.set(event.pointerId, event);
  });
  on("lostpointercapture", (event) => pointers.delete(event.pointerId));

  image.addEventListener("load", () => new ResizeObserver(actions.fit).observe(viewer));
  image.addEventListener("error", () => viewer.replaceWith(el("p.card.empty", {}, "The image's file cannot be read. ", el("code", {}, "ontolens check"), " says why.")));
  image.src = source;
}
