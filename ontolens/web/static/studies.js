// The list of studies, with the form for a new one.

import { $, api } from "./base.js";
import { onSave, setFields } from "./study-form.js";

const where = new URLSearchParams(location.search).get("where");
if (!$('.study[data-name="complexity"]')) setFields({ study: "complexity", question: "Which image is more complex?" });
if (where) {
  setFields({ images: "filter", where });
  $("[name=study]").focus();
}

onSave(async (settings, name) => {
  const study = await api("/api/studies", { json: { ...settings, name } });
  location.assign(`/studies/${encodeURIComponent(study.name)}`);
});
