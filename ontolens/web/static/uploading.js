// Searching with a file that is chosen, dropped or pasted.
import { $, address, api, toast } from "./base.js";
import { NO_QUERY, go } from "./view.js";

async function searchWith(files) {
  if (files.length > 1) return toast("Search with one image at a time.", true);
  const [file] = files;
  if (!file) return;
  document.body.classList.add("waiting");
  try {
    const { upload } = await api(address("/api/uploads", { name: file.name }), { method: "POST", body: file });
    go({ ...NO_QUERY, upload });
  } catch (error) {
    document.body.classList.remove("waiting");
    throw error;
  }
}

export function acceptFiles() {
  const [input, cover] = [$("#file"), $("#drop")];
  $("#choose-file").addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    searchWith([...input.files]);
    input.value = "";
  });
  addEventListener("paste", ({ target, clipboardData }) => {
    // A spreadsheet copies a picture of its cells along with their text.
    const isTyping = target.closest?.("input, textarea") && clipboardData.types.includes("text/plain");
    if (!isTyping) searchWith([...clipboardData.files]);
  });
  addEventListener("dragenter", (event) => (cover.hidden = !event.dataTransfer.types.includes("Files")));
  cover.addEventListener("dragleave", () => (cover.hidden = true));
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    cover.hidden = true;
    if (event.dataTransfer.files.length) event.preventDefault();
    searchWith([...event.dataTransfer.files]);
  });
}
