// The reports' forms, and showing the report that a page's form describes.
import { $, Refusal, request } from "./base.js";

/** Some fields apply only to marks, and some only to classes. */
function matchRelevance(form) {
  for (const part of form.querySelectorAll("[data-marks]")) {
    part.hidden = part.disabled = part.dataset.marks !== form.elements.marks.value;
  }
}

/** Marks bring their own filters, which one that was ticked for classes would overrule unnoticed. */
function resetFilter(form) {
  for (const box of form.querySelectorAll("[name=filter_by]")) {
    box.checked = box.defaultChecked && $("[name=marks]:checked", form).defaultChecked;
  }
}

function dropEmpty({ formData }) {
  for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
}

/** The server's messages and notes name the command line's options, some with a number. */
function inFormsWords(form, message) {
  return message.replace(/(?<!\S)--([a-z][a-z-]*)( -?[\d.]*\d\b)?/g, (flag, option) => {
    const field = $(`[data-option="${option}"]`, form);
    return field ? `“${field.getAttribute("aria-label")}”` : flag;
  });
}

function isComplete(form) {
  const data = new FormData(form);
  const lacksClass = form.elements.marks && !data.has("marks") && !data.has("relevant");
  Object.assign($(".error", form), { hidden: !lacksClass, textContent: "Tick a property that makes the classes." });
  return !lacksClass;
}

async function showReport(form) {
  const frame = $("iframe");
  $("#sheet").hidden = false;
  try {
    const file = await (await request(`${form.dataset.report}?${new URLSearchParams(new FormData(form))}`)).blob();
    frame.srcdoc = await file.text();
    await new Promise((loaded) => frame.addEventListener("load", loaded, { once: true }));
    const { body } = frame.contentDocument;
    for (const note of body.querySelectorAll("li span")) {
      Object.assign(note, { textContent: inFormsWords(form, note.textContent), hidden: false }); // Advice on an option.
    }
    frame.hidden = false;
    new ResizeObserver(() => (frame.height = body.offsetHeight + 1)).observe(body, { box: "border-box" });
    Object.assign($("#download"), { href: URL.createObjectURL(file), download: form.dataset.file, hidden: false });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    $("#failed").hidden = false;
    $("#failed .error").textContent = inFormsWords(form, error.message);
  } finally {
    $("#waiting").hidden = true;
  }
}

for (const form of document.forms) {
  form.addEventListener("formdata", dropEmpty);
  form.addEventListener("submit", (event) => isComplete(form) || event.preventDefault());
  form.addEventListener("change", ({ target }) => {
    if (target.name !== "marks") return;
    matchRelevance(form);
    resetFilter(form);
  });
  matchRelevance(form);
  if ($("#sheet")) showReport(form);
}
