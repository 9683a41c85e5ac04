// What the pages of `teach` and `serve` both need.
const byId = (id) => document.getElementById(id);
const token = new URLSearchParams(location.search).get("token");
const address = (path, query = {}) => `${path}?${new URLSearchParams({ ...query, ...(token && { token }) })}`;

// Gives the answer's JSON, or throws an error that says why there is none.
async function ask(path, query, options) {
  const response = await fetch(address(path, query), options).catch(() => {
    throw new Error("featcomb has stopped. Start it again, and open the address that it prints.");
  });
  const answer = await response.json().catch(() => ({ detail: "Something went wrong. See the terminal." }));
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

function svgElement(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

const rectangle = ([x, y, width, height]) => svgElement("rect", { x, y, width, height });
const pathLine = (path) => element("p", { className: "path", title: path }, element("bdi", { dir: "ltr" }, path));
