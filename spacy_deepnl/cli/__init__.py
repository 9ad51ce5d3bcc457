"""The `deepnl` program: options in, a workflow called, a table out."""
