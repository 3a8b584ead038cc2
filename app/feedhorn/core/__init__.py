"""What every other package builds on: array and tile types, workspaces, threads, processes and logs."""
