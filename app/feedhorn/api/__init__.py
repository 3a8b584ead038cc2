"""The HTTP service. The only importer of FastAPI and uvicorn."""
