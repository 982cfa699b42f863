// The run's findings, unpacked for one store and level at a time.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const searchable = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

const products = data.products.map(([level, code, name, categories]) => ({
  level,
  name,
  categories: categories.map((category) => JSON.stringify(category)),
  words: searchable(`${name} ${code}`),
}));

function excerptOf(store, level, section) {
  const excerpt = store.levels[level][section] ?? { rows: [], taken: 0, total: 0, has_all_clear: true };
  excerpt.findings ??= excerpt.rows.map((row) => unpack(row, data.sections[section].columns));
  return excerpt;
}

function unpack(row, columns) {
  const finding = { products: [], clear: row.at(-1) };
  columns.forEach((column, place) => {
    finding[column] = row[place];
    if (data.itemColumns.includes(column)) {
      finding[column] = [row[place]].flat().map((number) => products[number]);
      finding.products.push(...finding[column]);
    }
  });
  return finding;
}

const isClear = (finding) => finding.clear;
const attracts = (rule) => rule.clear && rule.adjusted_lift > 1;

function matching(findings, category, search) {
  const words = searchable(search).split(/\s+/).filter(Boolean);
  return findings.filter(
    ({ products }) =>
      (!category || products.some((product) => product.categories.includes(category))) &&
      words.every((word) => products.some((product) => product.words.includes(word))),
  );
}
