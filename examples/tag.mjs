// Tags sentences with an exported tagger, as docs/exporting.md describes it. Each line of standard
// input is a sentence with spaces between its words. It leaves out confidences and document votes.
//
//   npm install onnxruntime-web @huggingface/tokenizers
//   echo "We met Ada in Oslo ." | node tag.mjs EXPORT
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { Tokenizer } from "@huggingface/tokenizers";
import { InferenceSession, Tensor } from "onnxruntime-web";

const read = (name) => readFileSync(`${process.argv[2]}/${name}`);
const rules = JSON.parse(read("rules.json"));
const wordGraph = await InferenceSession.create(read("words.onnx"));
const sentenceGraph = await InferenceSession.create(read("sentences.onnx"));

const feeds = { // each gives a function from a word to its id, or to its row of ids
  ids(rule) {
    const known = new Map(JSON.parse(read(rule.file)).words.map((word, at) => [word, at + 1]));
    return (word) =>
      (rule.case !== "lower" && known.get(word)) ||
      (rule.case !== "exact" && known.get(word.toLowerCase())) || 0;
  },
  bytes: (rule) => (word) => {
    const row = [258, ...Buffer.from(word).subarray(0, rule.max_bytes), 259];
    return [...row, ...Array(rule.max_bytes + 2 - row.length).fill(260)];
  },
  pieces(rule) {
    const tokenizer = new Tokenizer({ ...JSON.parse(read(rule.file)), added_tokens: [] }, {});
    const split = (word) => tokenizer.encode(` ${word}`, { add_special_tokens: false }).ids;
    return (word) => {
      const lower = word.toLowerCase();
      const title = lower.replace(/(?<!\p{Cased})\p{Cased}/gu, (letter) => letter.toUpperCase());
      const isOneCase = (word === lower) !== (word === word.toUpperCase());
      const forms = rule.type === "any_case_pieces" && isOneCase ? [word, title, lower] : [word];
      const ids = forms.map(split).reduce((a, b) => (b.length && b.length < a.length ? b : a));
      return Array.from({ length: rule.most }, (_, at) => ids[at] ?? (at ? -1 : rule.unknown));
    };
  },
};
feeds.any_case_pieces = feeds.pieces;
const inputs = Object.entries(rules.inputs).map(([name, rule]) => [name, feeds[rule.type](rule)]);

const { labels, scheme, transitions } = rules.decoder;
const prefixes = [...(scheme === "bio" ? "BI" : "BIES")];
const tags = ["O", ...labels.flatMap((label) => prefixes.map((own) => `${own}-${label}`))];
const edge = tags.length;

function move(from, to) {
  const [a, b] = [tags[from] ?? "O", tags[to] ?? "O"];
  const isOpen = "BI".includes(a[0]);
  const fits = "IE".includes(b[0]) ? isOpen && a.slice(2) === b.slice(2) : !isOpen || scheme === "bio";
  return fits ? transitions[from][to] : -Infinity;
}

function viterbi(scores, length) {
  const best = (paths, to) =>
    paths.map((p) => ({ ...p, score: p.score + move(p.tag, to) })).reduce((a, b) => (b.score > a.score ? b : a));
  let paths = [{ tag: edge, score: 0, tags: [] }];
  for (let time = 0; time < length; time++) {
    paths = tags.map((name, tag) => {
      const before = best(paths, tag);
      return { tag, score: before.score + scores[time * edge + tag], tags: [...before.tags, name] };
    });
  }
  return best(paths, edge).tags;
}

for await (const line of createInterface({ input: process.stdin })) {
  const words = line.normalize("NFC").match(/\S+/g) ?? [];
  if (!words.length) continue;
  const given = inputs.map(([name, feed]) => {
    const rows = words.map(feed);
    return [name, new Tensor("int32", rows.flat(), [words.length, rows[0].length].filter(Boolean))];
  });
  const { scores } = await sentenceGraph.run({
    ...(await wordGraph.run(Object.fromEntries(given))),
    rows: new Tensor("int64", words.map((_, at) => BigInt(at)), [words.length, 1]),
    lengths: new Tensor("int64", [BigInt(words.length)], [1]),
  });
  const found = viterbi(scores.data, words.length);
  console.log(words.map((word, at) => `${word}\t${found[at]}\n`).join(""));
}
