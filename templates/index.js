(() => {
  const PAGE = 200;
  const body = document.querySelector("#datasets tbody");
  const headers = [...document.querySelectorAll("#datasets th")];
  const [search, more, shown] = ["search", "more", "shown"].map((id) => document.getElementById(id));
  const entries = [...body.rows].map((row) => ({
    row,
    text: row.textContent.toLowerCase(),
    keys: [...row.cells].map((cell) => cell.dataset.key ?? cell.textContent),
  }));
  const compare = new Intl.Collator("en", { numeric: true }).compare;
  let limit = PAGE;

  // Only the rows in view are in the page, which keeps 10,000 datasets quick.
  function show() {
    const words = search.value.toLowerCase().split(/\s+/);
    const found = entries.filter((entry) => words.every((word) => entry.text.includes(word)));
    body.replaceChildren(...found.slice(0, limit).map((entry) => entry.row));
    more.hidden = found.length <= limit;
    shown.textContent = `Showing ${Math.min(limit, found.length)} of ${found.length}`;
  }

  headers.forEach((header, column) => {
    header.addEventListener("click", () => {
      const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      entries.sort((a, b) => sign * compare(a.keys[column], b.keys[column]));
      show();
    });
  });
  search.addEventListener("input", () => {
    limit = PAGE;
    show();
  });
  more.addEventListener("click", () => {
    limit += 5 * PAGE;
    show();
  });
  show();
  document.getElementById("tools").hidden = false;
  document.documentElement.classList.add("ready");
})();
