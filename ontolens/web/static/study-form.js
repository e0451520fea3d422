// The settings of a study, new or not.

import { $, Refusal, fill } from "./base.js";

const form = $("#study-form");
const fields = form.elements;

/** Show only the fields that apply. A disabled field is not checked. */
function adapt() {
  fields.where.hidden = fields.where.disabled = fields.images.value !== "filter";
  $("#sampling").hidden = fields.images.value === "same";
  fields.sample.disabled = $("#sampling").hidden || !fields.sampled.checked;
  $("#keeping").hidden = fields.random_share.disabled = fields.choice.value !== "chosen";
}

export function setFields(values) {
  for (const [name, value] of Object.entries(values)) fields[name].value = value;
  adapt();
}

/** `save` gets the settings as the API takes them, and the name if the form has one. */
export function onSave(save) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const [button, error] = [$("button.primary", form), $(".error", form)];
    button.disabled = error.hidden = true;
    try {
      await save(settings(), fields.study?.value);
    } catch (refusal) {
      if (!(refusal instanceof Refusal)) throw refusal;
      fill(error, refusal.message).hidden = false;
    } finally {
      button.disabled = false;
    }
  });
}

function settings() {
  const number = (field, unit = 1) => (field.disabled ? null : field.valueAsNumber / unit);
  const images = { where: fields.where.disabled ? null : fields.where.value, sample: number(fields.sample) };
  return {
    question: fields.question.value,
    images: fields.images.value === "same" ? null : images,
    choice: fields.choice.value,
    random_share: number(fields.random_share, 100),
    repeat_share: number(fields.repeat_share, 100),
  };
}

form.addEventListener("change", adapt);
adapt();
