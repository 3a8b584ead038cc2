"""The routes under /v1, the probes and the web page."""
