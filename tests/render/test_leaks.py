"""A report that is mailed on holds no folder, no filtered-out value and no unused column's name."""

from helpers import LINE, files_in, line_data, pdf_pages


def test_hints_go_to_the_terminal_and_the_log_alone(project):
    data = line_data().assign(
        client=["Acme", "Globex"] * 10, salary=1, site=["north", "offshore", "south", "offshore"] * 5
    )
    project.write("secret-folder/d.csv", data)
    project.write("secret-folder/points.csv", "client,x\nAcme,1\nGlobex,2\n")
    folder = project.folder / "secret-folder"
    acme = {"filter": 'client == "Acme"'}
    datasets = {
        "no rows": {"filter": 'client == "Nobody"'},
        "typo": {"models": {"m": "y ~ salry"}},
        "no side file": {"models": LINE | {"p": {"formula": "y ~ x", "predict": f"{folder}/gone.csv"}}},
        "stray group": acme
        | {"by": "client", "models": {"p": {"formula": "y ~ x", "predict": f"{folder}/points.csv"}}},
        "sound": acme | {"factors": {"site": ["south", "offshore", "north"]}, "models": {"m": "y ~ x + site"}},
        "absent": {"path": f"{folder}/absent.csv"},
    }
    defaults = {"path": f"{folder}/d.csv", "models": LINE, "labels": {"salary": "Pay (EUR)", "y": "Yield (g)"}}
    project.configure(*({"name": name} | keys for name, keys in datasets.items()), defaults=defaults)
    for _ in range(2):  # the second run redoes nothing
        terminal = project.run(status=1)
        assert all(secret in terminal for secret in ("Globex", "salary", "secret-folder"))
    assert "salary" in project.page(".fitbook/logs/typo.log")
    for name, content in files_in(project.results).items():
        if not name.startswith((".fitbook", "run.json")):
            text = " ".join(pdf_pages(content)) if name.endswith(".pdf") else content.decode()
            assert not [secret for secret in ("Globex", "salary", "secret-folder", "offshore") if secret in text], name
    assert "site: [south, north]" in project.page("datasets/sound/report.html")
