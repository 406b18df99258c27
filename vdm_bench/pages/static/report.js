// Searches and draws the examples. Texts reach the page as text nodes alone.
const PAGE_SIZE = 30;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const everyPosition = data.ids.map((_, position) => position);
const searchable = data.ids.map((id, at) =>
  [id, data.words[at] ?? "", data.predictions[at], data.gold[at] ?? ""].join("\n").toLowerCase());
let matches = [];

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function picture([number, box]) {
  const image = Object.assign(new Image(), { src: data.pictures[number], alt: "The instance's picture" });
  const frame = element("span", "picture", image);
  if (box) {
    const [left, top, width, height] = box.map((share) => `${share}%`);
    Object.assign(frame.appendChild(element("i", "")).style, { left, top, width, height });
  }
  return frame;
}

function example(at) {
  const text = (role, words) => element("p", "definition", element("span", "role", role), words);
  const flags = data.flags[at].flatMap((flag) => [" ", element("span", "badge caution", flag)]);
  const scores = data.scores.filter(([, values]) => values[at] !== null).map(([name, values]) => `${name} ${values[at]}`);
  const body = element("div", "",
    element("p", "", element("b", "", data.words[at] ?? ""), " ", element("span", "quiet", data.ids[at]), ...flags),
    text("Prediction", data.predictions[at]),
    data.gold.length ? text("Gold", data.gold[at]) : "",
    element("p", "quiet", scores.join(" · ")));
  return element("li", "card example", data.placed[at] ? picture(data.placed[at]) : "", body);
}

function showMore() {
  const list = byId("example-list");
  list.append(...matches.slice(list.children.length, list.children.length + PAGE_SIZE).map(example));
  byId("more").hidden = list.children.length >= matches.length;
}

function search() {
  const terms = byId("search").value.toLowerCase().split(/\s+/);
  const [slice, flag, order] = ["slice", "flag", "order"].map((id) => byId(id).value);
  matches = (slice ? data.slices[slice][1] : everyPosition).filter((at) =>
    (!flag || data.flags[at].includes(flag)) && terms.every((term) => searchable[at].includes(term)));
  if (data.scores.length) {
    const values = data.scores[data.primary][1];
    matches.sort((a, b) => (values[a] - values[b]) * Number(order));
  }
  byId("count").textContent = `${matches.length.toLocaleString("en")} of ${data.ids.length.toLocaleString("en")} examples`;
  byId("example-list").replaceChildren();
  showMore();
}

data.slices.forEach(([name], number) => byId("slice").add(new Option(name, number)));
for (const id of ["search", "slice", "flag", "order"]) byId(id).addEventListener("input", search);
byId("more").addEventListener("click", showMore);
byId("slice-metric")?.addEventListener("input", ({ target }) => {
  for (const charts of document.querySelectorAll("[data-metric]")) charts.hidden = charts.dataset.metric !== target.value;
});
search();
