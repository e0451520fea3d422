// The dialog in which a property gets new values, and the notice that takes them back.
import { $, address, api, counted, el, fill, toast } from "./base.js";

/** `images` are names, or "filtered" for all that pass `filter`. The page hears of it by an "edited" event. */
export async function storeEdit(images, values, filter = {}) {
  const done = await api(address("/api/annotations", filter), { method: "PATCH", json: { images, values } });
  async function undo({ target }) {
    target.disabled = true;
    const undone = await api(`/api/edits/${done.edit}`, { method: "DELETE" }).finally(() => (target.disabled = false));
    notice.remove();
    toast(undone.images ? `Undid the edit of ${counted(undone.images, "image")}.` : "There was nothing to undo.");
    dispatchEvent(new Event("edited"));
  }
  const close = el("button", { "aria-label": "Dismiss", onclick: () => notice.remove() }, "×");
  const notice = el("p.row.undo", {}, `Annotated ${counted(done.images, "image")}.`, el("button", { onclick: undo }, "Undo"), close);
  $("#toasts .undo")?.remove();
  $("#toasts").append(notice);
  dispatchEvent(new Event("edited"));
}

const same = (one, other) => one.trim().toLowerCase() === other.trim().toLowerCase();

/** `valuesOf(term)` gives the {key, label} pairs that stand now, if there is one image. `save` gets {property: keys}. */
export async function editDialog({ title, property = "", valuesOf, save }) {
  const offers = await api("/api/properties");
  const called = (offer) => (offers.filter((each) => same(each.label, offer.label)).length > 1 ? offer.term : offer.label);
  let values = [];
  let standing = null; // An only value starts in the box, so that typing replaces it and does not add a second.
  const offer = () => offers.find((each) => same(called(each), name.value)) ?? offers.find((each) => [each.name, each.term].includes(name.value.trim()));
  const known = (words) => Object.entries(offer()?.values ?? {}).filter(([key, label]) => same(label, words) || key === words);

  function withTyped() {
    const words = value.value.trim();
    const found = words === standing?.label ? [[standing.key, words]] : known(words);
    const [key, label] = found.length === 1 ? found[0] : [words, words];
    return words && !values.some((each) => each.key === key) ? [...values, { key, label }] : values;
  }

  function take() {
    values = withTyped();
    value.value = "";
    draw();
  }

  function draw() {
    const remove = (gone) => draw((values = values.filter((each) => each !== gone)));
    fill(chips, values.map((each) => el("span.chip.on", {}, each.label, el("button", { type: "button", "aria-label": `Remove ${each.label}`, onclick: () => remove(each) }, "×"))));
    const words = value.value.trim();
    const isNew = words && words !== standing?.label && Object.keys(offer()?.values ?? {}).length > 0 && !known(words).length;
    const isClearing = !words && !values.length;
    hint.textContent = [
      name.value.trim() && !offer() && `“${name.value.trim()}” will be a new property.`,
      isNew && `“${words}” is not among the values so far.`,
      !valuesOf && "This replaces what each image has for the property.",
    ].filter(Boolean).join(" ");
    submit.textContent = isClearing && name.value.trim() ? "Clear the property" : "Save";
    submit.disabled = isClearing && !offer();
  }

  function chooseProperty() {
    if (value.value.trim() === standing?.label) value.value = "";
    values = valuesOf?.(offer()?.term) ?? [];
    standing = values.length === 1 ? values.pop() : null;
    if (standing && !value.value) {
      value.value = standing.label;
      standing.label = value.value.trim();
    }
    fill(valueList, [...new Set(Object.values(offer()?.values ?? {}))].map((each) => el("option", { value: each })));
    draw();
  }

  async function onsubmit(event) {
    event.preventDefault();
    submit.disabled = true;
    try {
      await save({ [offer()?.term ?? name.value.trim()]: withTyped().map((each) => each.key) });
      dialog.close();
    } catch (refusal) {
      fill(error, refusal.message).hidden = submit.disabled = false;
    }
  }

  // Enter in an empty box must not clear a property by accident.
  const onkeydown = (event) => {
    if (event.key !== "Enter" || value.value.trim() || values.length) return;
    event.preventDefault();
    value.focus();
  };
  const name = el("input", { list: "known-properties", required: true, autocomplete: "off", value: offers.filter((each) => each.term === property).map(called)[0] ?? property, oninput: chooseProperty, onkeydown });
  const value = el("input.grow", { list: "known-values", autocomplete: "off", "aria-label": "Value", oninput: draw, onkeydown });
  const [chips, hint, valueList] = [el("div.row"), el("p.muted.small"), el("datalist", { id: "known-values" })];
  const [error, submit] = [el("p.error", { hidden: true, role: "alert" }), el("button.primary")];
  const dialog = el(
    "dialog",
    { onclose: () => dialog.remove() },
    el(
      "form.stack",
      { onsubmit },
      el("h2", {}, title),
      el("label.field", {}, el("span", {}, "Property"), name),
      el("div.field", {}, el("span", {}, "Values"), chips, el("div.row", {}, value, el("button", { type: "button", onclick: () => (take(), value.focus()) }, "Add another"))),
      hint,
      error,
      el("div.row", {}, el("span.grow"), el("button", { type: "button", onclick: () => dialog.close() }, "Cancel"), submit),
      el("datalist", { id: "known-properties" }, offers.map((each) => el("option", { value: called(each) }))),
      valueList,
    ),
  );
  document.body.append(dialog);
  chooseProperty();
  dialog.showModal();
  (property ? value : name).focus();
  if (property) value.select();
}
