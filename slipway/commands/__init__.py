"""The subcommands of `slipway`. Each module gives `add_arguments` and `run`."""
