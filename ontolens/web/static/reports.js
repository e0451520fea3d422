// The reports' forms, and showing the report that a page's form describes.
import { $, Refusal, request } from "./base.js";

/** Some fields apply only to marks, and some only to classes. */
function matchRelevance(form) {
  for (const part of form.querySelectorAll("[data-marks]")) {
    part.hidden = part.disabled = part.dataset.marks !== form.elements.marks.value;
  }
}

function dropEmpty({ formData }) {
  for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
}

function showError(form, message) {
  const shown = $(".error", form);
  shown.hidden = !message;
  // The server's messages name the command line's options.
  shown.textContent = message.replace(/--([a-z][a-z-]*)/g, (flag, option) => {
    const field = $(`[data-option="${option}"]`, form);
    return field ? `“${field.getAttribute("aria-label")}”` : flag;
  });
}

function isComplete(form) {
  const data = new FormData(form);
  const lacksClass = form.elements.marks && !data.has("marks") && !data.has("relevant");
  showError(form, lacksClass ? "Tick at least one property that makes a class." : "");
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
    frame.hidden = false;
    new ResizeObserver(() => (frame.height = body.offsetHeight + 1)).observe(body, { box: "border-box" });
    Object.assign($("#download"), { href: URL.createObjectURL(file), download: form.dataset.file, hidden: false });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    showError(form, error.message);
    $("#failed").hidden = false;
  } finally {
    $("#waiting").hidden = true;
  }
}

for (const form of document.forms) {
  form.addEventListener("formdata", dropEmpty);
  form.addEventListener("submit", (event) => isComplete(form) || event.preventDefault());
  form.addEventListener("change", () => matchRelevance(form));
  matchRelevance(form);
  if ($("#sheet")) showReport(form);
}
