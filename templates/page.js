(() => {
  const button = (text, label, action) => {
    const node = Object.assign(document.createElement("button"), { type: "button", textContent: text });
    node.setAttribute("aria-label", label);
    node.addEventListener("click", () => action(node));
    return node;
  };

  // A page that was mailed on has no folder of figures beside it, so downloads are made from the page itself.
  const save = (href, download) => Object.assign(document.createElement("a"), { href, download }).click();
  async function savePng(image) {
    const picture = new Image();
    picture.src = image.src;
    await picture.decode();
    const zoom = 300 / 96;
    const size = { width: Math.round(picture.naturalWidth * zoom), height: Math.round(picture.naturalHeight * zoom) };
    const canvas = Object.assign(document.createElement("canvas"), size);
    canvas.getContext("2d").drawImage(picture, 0, 0, size.width, size.height);
    save(canvas.toDataURL("image/png"), `${image.dataset.name}.png`);
  }
  for (const image of document.querySelectorAll("figure img[data-name]")) {
    const tools = Object.assign(document.createElement("p"), { className: "tools" });
    const name = image.dataset.name;
    tools.append(
      button("PNG", `Download ${name} as PNG`, () => savePng(image)),
      button("SVG", `Download ${name} as SVG`, () => save(image.src, `${name}.svg`)),
    );
    image.closest("figure").append(tools);
  }

  const methods = document.querySelector("#methods p");
  methods?.after(
    button("Copy", "Copy the methods", async (node) => {
      getSelection().selectAllChildren(methods);
      try {
        await navigator.clipboard.writeText(methods.textContent);
        node.textContent = "Copied";
      } catch {
        node.textContent = "Selected: press Ctrl+C";
      }
    }),
  );

  // As the report prints them: −1,234.5, 3.1 × 10⁻⁹, < 0.001, or the first end of an interval.
  function numberIn(text) {
    const plain = text.replace(/ × 10([⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+)/, "e$1").normalize("NFKC").replaceAll("−", "-");
    return parseFloat(plain.replaceAll(",", "").replace("∞", "Infinity").replace(/^[<>] /, ""));
  }
  const collator = new Intl.Collator("en", { numeric: true });
  for (const table of document.querySelectorAll("section table.list")) {
    const headers = [...table.tHead.rows[0].cells];
    const body = table.tBodies[0];
    headers.forEach((header, column) => {
      const numeric = header.classList.contains("n");
      const sort = () => {
        const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
        headers.forEach((other) => other.removeAttribute("aria-sort"));
        header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
        const keyed = [...body.rows].map((row) => {
          const text = row.cells[column].textContent.trim();
          const key = numeric ? numberIn(text) : text;
          return { row, key, empty: numeric ? Number.isNaN(key) : !text };
        });
        const compare = numeric ? (a, b) => (a > b) - (a < b) : collator.compare;
        keyed.sort((a, b) => a.empty - b.empty || sign * compare(a.key, b.key));
        keyed.forEach(({ row }) => body.append(row));
      };
      header.replaceChildren(button(header.textContent, `Sort by ${header.textContent}`, sort));
    });
  }
})();
