"""What the tests and the benchmarks both use: server processes, request bodies and reference implementations."""
