(() => {
  const PAGE = 200;
  const body = document.querySelector("#datasets tbody");
  const headers = [...document.querySelectorAll("#datasets th")];
  const [search, more, shown] = ["search", "more", "shown"].map((id) => document.getElementById(id));
  const entries = [...body.rows].map((row) => ({
    row,
    text: row.textContent.toLowerCase(),
    names: JSON.parse(row.dataset.names || "[]"), // of its groups and samples
    keys: [...row.cells].map((cell) => cell.dataset.key ?? cell.textContent),
  }));
  const compare = new Intl.Collator("en", { numeric: true }).compare;
  // Kept with the browser's history, so that Back returns to the same view.
  const view = history.state ?? { search: "", column: null, sign: 1, limit: PAGE };

  const namesWith = (entry, word) => entry.names.filter((name) => name.toLowerCase().includes(word));

  // Only the rows in view are in the page, which keeps 10,000 datasets quick.
  function show() {
    const words = view.search.toLowerCase().split(/\s+/).filter(Boolean);
    const found = entries.filter((entry) => words.every((word) => entry.text.includes(word) || namesWith(entry, word).length));
    found.sort((a, b) => (view.column === null ? 0 : view.sign * compare(a.keys[view.column], b.keys[view.column])));
    const inView = found.slice(0, view.limit);
    for (const entry of inView) {
      const names = [...new Set(words.flatMap((word) => namesWith(entry, word)))];
      const further = names.length > 8 ? ` and ${names.length - 8} more` : "";
      entry.row.querySelector(".found").textContent = names.length ? `Has ${names.slice(0, 8).join(", ")}${further}.` : "";
    }
    headers.forEach((header, column) => {
      if (column === view.column) header.setAttribute("aria-sort", view.sign > 0 ? "ascending" : "descending");
      else header.removeAttribute("aria-sort");
    });
    body.replaceChildren(...inView.map((entry) => entry.row));
    more.hidden = found.length <= view.limit;
    shown.textContent = `Showing ${inView.length} of ${found.length}`;
  }

  function change(changes) {
    history.replaceState(Object.assign(view, changes), "");
    show();
  }

  headers.forEach((header, column) => {
    header.addEventListener("click", () => change({ column, sign: column === view.column ? -view.sign : 1 }));
  });
  search.addEventListener("input", () => change({ search: search.value, limit: PAGE }));
  more.addEventListener("click", () => change({ limit: view.limit + 5 * PAGE }));
  addEventListener("hashchange", () => change({}));
  search.value = view.search;
  show();
  document.getElementById("tools").hidden = false;
  document.documentElement.classList.add("ready");
})();
