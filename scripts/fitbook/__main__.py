from fitbook.cli.main import main

main(prog_name="fitbook")
