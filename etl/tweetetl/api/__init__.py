"""The public functions, one for each command. `tweetetl` itself exports them."""
