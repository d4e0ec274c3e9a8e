"""The records that infer and diagnose make. The tables, the report, the index and the exit status are views of them."""
