"""The Open Inference Protocol (KServe v2 REST), with the binary tensor extension."""
