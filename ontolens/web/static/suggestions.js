// A value proposed from the nearest annotated images.
import { Refusal, address, api, counted, el, fill, imagePage, thumbnail } from "./base.js";
import { picture } from "./tiles.js";

const percent = (share, most = 99) => `${Math.min(most, Math.round(100 * share))}%`;

/** `parameters` name the image and the property. `accept`, if given, is called with the suggestion. */
export function suggestion(parameters, { accept, hasFiles, signal }) {
  const box = el("div.suggestion", {}, el("span.muted", {}, "Learning from the annotated images…"));
  const draw = ({ suggestion: found, examples, accuracy, group, is_simulated }) =>
    fill(
      box,
      el(
        "div.row",
        {},
        found.value === null
          ? el("span.grow", {}, el("b", {}, "Unlike anything here."), ` The nearest is ${found.nearest}.`)
          : el("span.grow", {}, el("b", {}, found.value), ` ${percent(found.confidence)} sure`, found.annotated && el("span.muted", {}, ` · annotated ${found.annotated}`)),
        accept && found.value !== null && !found.annotated && el("button.primary", { onclick: () => accept(found) }, "Accept"),
      ),
      hasFiles && el("div.examples", {}, found.neighbours.map((name) => el("a", { href: imagePage(name), title: name }, picture(thumbnail(name), name)))),
      el("span.muted.small", {}, `Right for ${percent(accuracy, accuracy === 1 ? 100 : 99)} of ${counted(examples, is_simulated ? "simulated example" : "example")}`, group ? `, held out by ${group}.` : " when held out. Views of one specimen, or chips side by side, flatter that."),
    );
  api(address("/api/suggestion", parameters), { signal }).then(draw, (error) => {
    if (!(error instanceof Refusal)) throw error;
    fill(box, el("p.note", {}, error.message));
  });
  return box;
}

/** A menu of the properties that can be suggested, with the chosen one's suggestion below. `onchoose` takes over from that. */
export function suggestionMenu(offers, suggest, { chosen, onchoose } = {}) {
  const classes = offers.filter((each) => each.is_class);
  const shown = el("div", {}, classes.some(({ term }) => term === chosen) && suggest(chosen));
  const onchange = ({ target }) => (onchoose ? onchoose(target.value) : fill(shown, target.value && suggest(target.value)));
  const options = classes.map(({ term, label }) => el("option", { value: term, selected: term === chosen }, `Suggest: ${label}`));
  return classes.length > 0 && el("div.field", {}, el("select", { "aria-label": "Suggest a value", onchange }, el("option", { value: "" }, "Suggest a value for…"), options), shown);
}
