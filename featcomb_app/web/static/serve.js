// Sends the images that are dropped on the page, and shows the answers.
const MOST_SHOWN = 60;
const MOST_NAMED = 12;

function describe(answer, image) {
  const odds = ([label, share]) => element("p", { className: "odds" }, element("bdi", {}, label), element("span", {}, percent(share)));
  const viewBox = `0 0 ${image.naturalWidth} ${image.naturalHeight}`;
  return [
    element("h2", {}, element("bdi", {}, String(answer.label) || "No tags")),
    answer.status !== "ok" && element("p", { className: "warning" }, [answer.status, answer.note].filter(Boolean).join(": ")),
    "low" in answer && element("p", { className: "odds" }, `90% interval: ${answer.low} to ${answer.high}`),
    ...Object.entries(answer.top).sort((one, other) => other[1] - one[1]).slice(0, 6).map(odds),
    answer.regions?.[0]?.strength >= 0.5 && image.naturalWidth && svgElement("svg", { class: "boxes", viewBox }, rectangle(answer.box)),
  ].filter(Boolean);
}

async function classify(files) {
  for (const file of [...files]) {
    const image = element("img", { src: URL.createObjectURL(file), alt: "" });
    const card = element("article", { className: "card" }, image, pathLine(file.name));
    byId("answers").prepend(card);
    byId("answers").children[MOST_SHOWN]?.remove();
    await image.decode().catch(() => image.remove()); // Browsers can't show every format.
    URL.revokeObjectURL(image.src);
    try {
      const [answer] = await ask("classify", { top: 3 }, { method: "POST", body: file });
      card.append(...describe(answer, image));
    } catch (error) {
      card.append(element("p", { className: "warning" }, error.message));
    }
  }
  showModel();
}

async function showModel() {
  const { model, classes, problem } = await ask("health");
  const more = classes.length > MOST_NAMED ? ` and ${classes.length - MOST_NAMED} more` : "";
  byId("model").textContent = model;
  byId("about").textContent = classes.length ? `Knows ${classes.slice(0, MOST_NAMED).join(", ")}${more}.` : "Gives a number.";
  byId("problem").textContent = problem ? `The model's file was replaced, but the old one is in use: ${problem}` : "";
}

byId("drop").onclick = () => byId("files").click();
byId("files").onchange = ({ target }) => {
  classify(target.files);
  target.value = "";
};
document.onpaste = (event) => classify(event.clipboardData.files);
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    byId("drop").classList.toggle("over", type === "dragover");
    if (type === "drop") classify(event.dataTransfer.files);
  });
}
const authorisation = token ? '-H "Authorization: Bearer TOKEN" ' : "";
byId("example").textContent = `curl ${authorisation}--data-binary @image.jpg ${new URL("classify", location.href)}`;
byId("description").href = address("openapi.json");
showModel();
