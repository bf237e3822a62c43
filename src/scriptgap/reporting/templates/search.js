// Which items a view holds. A view is the filters of the page's address, by name.

const { kinds, runs, pool } = JSON.parse(byId("data").textContent);

// The items of one run in one experiment, unpacked from the pool.
function unpack(run, experiment) {
  const leftOut = new Set(run.leftOut[experiment]);
  const entries = run.rows.map(([item, rows]) => {
    const [id, category, picture, key, sign, wordings, homograph] = pool[item];
    const replies = rows
      .filter(([cell]) => run.cells[cell][0] === experiment)
      .map(([cell, text, reading, choice, order, asked]) => {
        const [, condition, script] = run.cells[cell];
        const [outcome, label, explanation, blank, kinds] = pool[reading];
        const said = { text: pool[text], order: pool[order], choice, askedAs: pool[asked] ?? [] };
        return { condition, script: run.scripts[script], ...said, outcome, label, explanation, blank, kinds };
      });
    const marks = { leftOut: leftOut.has(item), blind: experiment === "blind" };
    return { id, category, picture: pool[picture], key, sign, wordings, homograph, replies, ...marks };
  });
  return entries.filter((entry) => entry.replies.length);
}

// A function that takes out of a text what the matcher ignores, by the language's own tables.
function folding(run) {
  const [parts, letters] = pool[run.folds].map((pairs) => new Map(pairs));
  const inParts = new RegExp([...parts.keys()].join("|"), "gu");
  const joined = (text) => text.replace(inParts, (found) => parts.get(found));
  // Twice, for a vowel may have three parts.
  return (text) =>
    joined(joined(text.normalize("NFKC").toLowerCase()))
      .replace(/[^ a-z]/gu, (letter) => letters.get(letter) ?? letter)
      .normalize("NFD")
      .replace(/(?<=[\p{sc=Latin}\p{sc=Greek}])\p{M}+|\p{Default_Ignorable_Code_Point}/gu, "")
      .normalize("NFC");
}

function textOf(entry) {
  const asked = entry.wordings.map((wording) => wording?.filter((part) => typeof part !== "boolean"));
  const replies = entry.replies.map((reply) => [reply.askedAs, reply.text]);
  return [entry.category, entry.homograph, entry.sign?.slice(0, 2), asked, replies].flat(3).join("\n");
}

const is = (kind) => (reply) => reply.kinds.includes(kind);
const alike = (replies, { condition }) => replies.filter((reply) => reply.condition === condition);
const inEveryScript = (kind) => (replies, scripts) =>
  new Set(replies.map((reply) => reply.script)).size === scripts && replies.every(is(kind));
// Each is given an item's replies without the English control and failed calls, which say nothing of a gap.
const PATTERNS = new Map([
  ["split", (replies) => replies.filter(is("missed")).some((lost) => alike(replies, lost).some(is("correct")))],
  ["right", inEveryScript("correct")],
  ["none", inEveryScript("missed")],
]);

// The entries that fit the view, each with the replies that it asks for.
function select(entries, run, view) {
  const fold = folding(run);
  const [typed, text] = [view.text?.trim(), fold(view.text?.trim() ?? "")];
  const demands = run.scripts
    .filter(({ name }) => view[`in.${name}`])
    .map((script) => (reply) => reply.script === script && is(view[`in.${script.name}`])(reply));
  if (view.any) demands.push((reply) => !reply.script.control && is(view.any)(reply));

  return entries.flatMap((entry) => {
    const replies = view.condition ? alike(entry.replies, view) : entry.replies;
    const answered = replies.filter((reply) => !reply.script.control && reply.outcome !== "error");
    // All demands must be met under one condition, such as one order of the options.
    const sought = replies.filter(
      (reply) => demands.some((fits) => fits(reply)) && demands.every((fits) => alike(replies, reply).some(fits)),
    );
    const fits =
      (demands.length ? sought : replies).length &&
      (!view.item || entry.id === view.item) &&
      (!view.category || entry.category === view.category) &&
      (!view.figures || entry.leftOut === (view.figures === "left-out")) &&
      (!view.show || PATTERNS.get(view.show)?.(answered, run.scripts.length - 1)) &&
      (!typed || entry.id.toLowerCase() === typed.toLowerCase() || (entry.text ??= fold(textOf(entry))).includes(text));
    return fits ? [{ entry, sought }] : [];
  });
}
