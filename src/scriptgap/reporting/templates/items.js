// Drawing an item. Text from a benchmark or a model only ever becomes a text node.

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
const MARKS = { correct: "✓", wrong: "✗" };
const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter((child) => child));
  return made;
}

function inScript(made, script, text) {
  const dir = script.rtl && RIGHT_TO_LEFT.test(text) ? "rtl" : "auto";
  return Object.assign(made, { lang: script.tag, dir });
}

// Each line runs the way of most of its words. A browser would go by the first letter, as in "A) …".
function drawLines(text) {
  return text.split(/(?<=\n)/).map((line) => {
    const words = line.match(/\p{L}[\p{L}\p{M}]*/gu) ?? [];
    const leftward = words.filter((word) => RIGHT_TO_LEFT.test(word)).length;
    const dir = leftward && 2 * leftward >= words.length ? "rtl" : "ltr";
    return Object.assign(element("span", "written", line), { dir });
  });
}

function drawReply(reply, script, listed, sought) {
  const moved = reply.order.some((option, place) => option !== listed[place]);
  const shown = reply.order.map((option) => listed.indexOf(option) + 1).join(", ");
  let text = element("p", "reply absent", reply.blank);
  if (reply.text?.trim()) {
    text = Object.assign(element("p", "reply", ...drawLines(reply.text)), { lang: script.tag });
    // A long reply scrolls, and the keyboard must be able to reach it.
    if (reply.text.length > 300) text.tabIndex = 0;
  }
  return element(
    "div",
    sought.includes(reply) ? "answer sought" : "answer",
    reply.condition && element("p", "condition", reply.condition),
    ...reply.askedAs.map((asked) => element("p", "asked-as", "Asked as:", ...drawLines(asked))),
    text,
    element(
      "p",
      "reading",
      element("b", `outcome ${reply.outcome}`, `${MARKS[reply.outcome] ?? "?"} ${reply.label}`),
      ` · ${reply.explanation}`,
      moved && ` · options shown as ${shown}`,
    ),
  );
}

function drawScript(entry, script, [question, options, draft], replies, sought) {
  const listed = replies[0].order.length ? replies[0].order : [...options.keys()];
  const list = listed.map((option) => {
    const tags = [
      option === entry.key && "key",
      replies.length === 1 && option === replies[0].choice && "chosen",
    ].filter(Boolean);
    const drawn = tags.map((tag) => Object.assign(element("span", `tag ${tag}`, tag), { lang: "en" }));
    return element("li", "", element("bdi", "", options[option]), ...drawn);
  });
  return element(
    "div",
    "script",
    element("h4", script.rtl && RIGHT_TO_LEFT.test(question) && "rtl", script.label, draft && element("span", "tag", "draft")),
    inScript(element("p", "question", question), script, question),
    inScript(element("ol", "options", ...list), script, options.join("")),
    element("div", "", ...replies.map((reply) => drawReply(reply, script, listed, sought))),
  );
}

function drawPicture({ id, picture }) {
  const image = () => Object.assign(element("img"), { src: picture, alt: `The picture of item ${id}` });
  const button = Object.assign(element("button", "picture", image()), { title: "Enlarge" });
  button.addEventListener("click", () => {
    byId("enlarged").replaceChildren(image(), element("button", "", "Close"));
    byId("enlarged").showModal();
  });
  return button;
}

// `sought` are the replies that the filters asked for, and `href` is the item's own address.
function drawItem({ entry, sought }, run, href) {
  const [signScript, signText, lang = ""] = entry.sign ?? [];
  const sign = Object.assign(element("bdi", "", signText), { lang });
  const about = element(
    "header",
    "",
    entry.picture && drawPicture(entry),
    element("h3", "", Object.assign(element("a", "", entry.id), { href })),
    entry.category && element("p", "", entry.category),
    entry.homograph && element("p", "", entry.homograph),
    signScript && element("p", "", `Text in ${signScript}`, signText && ": ", sign),
    entry.picture && entry.blind && element("p", "", "The model was not shown this picture."),
    entry.leftOut && element("p", "left-out", `Left out of ${run.counting}`),
  );
  const scripts = run.scripts.map((script, number) => {
    const replies = entry.replies.filter((reply) => reply.script === script);
    return replies.length && drawScript(entry, script, entry.wordings[number], replies, sought);
  });
  const item = element("article", "item", about, element("div", "scripts", ...scripts));
  item.tabIndex = -1;
  return item;
}
