"""Recipes. Each module defines a `command`, which becomes a subcommand of `feedhorn-train`."""
